import { messageOf, PatchlabError } from "./errors.ts";

export interface Diagnosis {
  readonly status: "ok" | "warning" | "failed" | "skipped";
  readonly detail: string;
  /** What the user can do, one step a line. */
  readonly fixes: readonly string[];
}

export interface Check extends Diagnosis {
  readonly name: string;
}

export function ok(detail: string): Diagnosis {
  return { status: "ok", detail, fixes: [] };
}

export function warning(detail: string, ...fixes: string[]): Diagnosis {
  return { status: "warning", detail, fixes };
}

/** A check fails by throwing, so it gives the same message and fix as the command that would have failed. */
export async function runCheck(name: string, examine: () => Promise<Diagnosis>): Promise<Check> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    const hints = error instanceof PatchlabError ? error.hints : [];
    const fixes = hints.length > 0 ? hints : ["Correct that, then run patchlab doctor again"];
    return { name, status: "failed", detail: messageOf(error), fixes };
  }
}
