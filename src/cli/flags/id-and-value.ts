import type { App } from "../../sandbox/app.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";

/** For `[id] VALUE`. A word on its own is the value, unless it is a sandbox's id and the value was forgotten. */
export async function idAndValue(
  app: App,
  first: string | undefined,
  second: string | undefined,
  noun: string,
): Promise<{ id?: string; value: string }> {
  if (second !== undefined) return { id: first, value: second };
  const isGiven = (word: string, { id, label }: Sandbox): boolean =>
    word === label || (/[a-f]|\d{6}/.test(word) && id.startsWith(word));
  if (first === undefined || (await listSandboxes(app)).some((sandbox) => isGiven(first, sandbox)))
    throw new UsageError(`No ${noun} was given`, "Write it after the sandbox's id");
  return { value: first };
}
