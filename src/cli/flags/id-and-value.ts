import type { App } from "../../sandbox/app.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import { UsageError } from "../../support/errors.ts";

/** For `[id] VALUE`. A word on its own is the value, unless it is a sandbox's id and the value was forgotten. */
export async function idAndValue(
  app: App,
  first: string | undefined,
  second: string | undefined,
  noun: string,
): Promise<{ id?: string; value: string }> {
  if (second !== undefined) return { id: first, value: second };
  const isId = first !== undefined && /[a-f]|\d{6}/.test(first) && (await listSandboxes(app, first)).length > 0;
  if (first === undefined || isId) throw new UsageError(`No ${noun} was given`, "Write it after the sandbox's id");
  return { value: first };
}
