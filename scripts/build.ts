import { rename } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../src/support/process.ts";

export const PROJECT = join(import.meta.dir, "..");
export const BINARY = join(PROJECT, "dist/patchlab");
/** The same program on the tests' local engine and scripted tool. */
export const LOCAL_BINARY = join(PROJECT, "dist/local/patchlab");

/** `crossFlags` choose another platform than this machine's. */
export function build(path: string = BINARY, crossFlags: readonly string[] = []): Promise<void> {
  return compile("src/main.ts", path, crossFlags);
}

export function buildLocal(): Promise<void> {
  return compile("test/helpers/local/main.ts", LOCAL_BINARY, []);
}

async function compile(entry: string, path: string, crossFlags: readonly string[]): Promise<void> {
  // A running proxy keeps the old file busy, so the new one is moved into place.
  const fresh = `${path}-${process.pid}`;
  await run(
    [
      process.execPath,
      "build",
      entry,
      "--compile",
      "--minify",
      "--bytecode",
      "--format=esm",
      // Otherwise every command would load the built-in modules that any command imports, HTTP/2 among them.
      "--splitting",
      // patchlab runs inside repositories that it does not trust.
      "--no-compile-autoload-bunfig",
      "--no-compile-autoload-dotenv",
      ...crossFlags,
      `--outfile=${fresh}`,
    ],
    { cwd: PROJECT },
  );
  await rename(fresh, path);
}

if (import.meta.main) {
  await build();
  console.log("Wrote dist/patchlab");
}
