/** For macros, which may not call `Bun.build`: a program and its imports as one script that any Bun runs. */
export function bundleScript(entry: string): string {
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, "build", entry, "--target=bun", "--minify"]);
  if (!success) throw new Error(`Cannot bundle ${entry}\n${stderr}`);
  return stdout.toString();
}
