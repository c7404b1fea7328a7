// A hook that throws fails the user's prompt, and one that hangs holds it up.
import { messageOf } from "../support/errors.ts";

const HOOK_TIMEOUT_MS = 8000;

/** Gives `undefined` when `work` fails or takes too long. */
export async function guarded<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await Promise.race([work(), expiry(AbortSignal.timeout(HOOK_TIMEOUT_MS))]);
  } catch (error) {
    reportFailure(error);
    return undefined;
  }
}

/** Silent unless asked, because OpenCode draws its screen on the same terminal. */
export function reportFailure(error: unknown): void {
  const { PATCHLAB_VERBOSE, LOCAL_CODE_OPENCODE_DEBUG } = process.env;
  if (PATCHLAB_VERBOSE || LOCAL_CODE_OPENCODE_DEBUG) console.error(`patchlab handoff: ${messageOf(error)}`);
}

/** Resolves once the deadline has passed. */
export function expiry(deadline: AbortSignal): Promise<undefined> {
  if (deadline.aborted) return Promise.resolve(undefined);
  return new Promise((resolve) => deadline.addEventListener("abort", () => resolve(undefined)));
}
