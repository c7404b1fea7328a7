import * as v from "valibot";
import { PatchlabError } from "./errors.ts";
import { readText, writeAtomically } from "./files.ts";

/** Parses JSON from outside into a typed value. `origin` names it in errors, which never quote its content. */
export function parseJson<T>(schema: v.GenericSchema<unknown, T>, text: string, origin: string): T {
  return parseValue(v.pipe(v.string(), v.parseJson(), schema), text, origin);
}

/** The same for JSON that has been read already. */
export function parseValue<T>(schema: v.GenericSchema<unknown, T>, value: unknown, origin: string): T {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const key = v.getDotPath(result.issues[0]);
  throw new PatchlabError(`${origin} is damaged: ${key ? `unexpected value at ${key}` : "not the expected JSON"}`);
}

export async function readJson<T>(schema: v.GenericSchema<unknown, T>, path: string): Promise<T | undefined> {
  const text = await readText(path);
  return text === undefined ? undefined : parseJson(schema, text, path);
}

/** Only the user may read the file. */
export function writePrivateJson(path: string, value: unknown): Promise<void> {
  return writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`, 0o600);
}
