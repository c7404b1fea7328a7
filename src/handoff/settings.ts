import type { Environment } from "../support/process.ts";

export interface Settings {
  /** A commit or ref. Everything since it counts as changed, committed or not. */
  readonly baseline?: string;
  /** Replaces `.opencode/local-code/turns.json`. */
  readonly turnLogPath?: string;
  readonly logLimit: number;
  readonly maxBytes: number;
}

export const DEFAULT_LOG_LIMIT = 10;
export const DEFAULT_MAX_BYTES = 8192;
/** Enough for the opening lines, which are never cut. */
export const LEAST_MAX_BYTES = 2048;

export function readSettings(env: Environment = process.env): Settings {
  return {
    baseline: env.PATCHLAB_BASELINE || undefined,
    turnLogPath: env.PATCHLAB_TURN_LOG || undefined,
    logLimit: DEFAULT_LOG_LIMIT,
    // The plugin may not fail, so a bad value gives way to the nearest good one.
    maxBytes: Math.max(Number(env.PATCHLAB_HANDOFF_MAX_BYTES) || DEFAULT_MAX_BYTES, LEAST_MAX_BYTES),
  };
}
