import { join } from "node:path";

/** Runs at build time: the helper as one script. A macro may not call `Bun.build`. */
export function bundleHelper(): string {
  const argv = [process.execPath, "build", join(import.meta.dir, "inner/main.ts"), "--target=bun", "--minify"];
  const { success, stdout, stderr } = Bun.spawnSync(argv);
  if (!success) throw new Error(`Cannot bundle the container's helper\n${stderr}`);
  return stdout.toString();
}
