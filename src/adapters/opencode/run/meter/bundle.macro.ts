/** Runs at build time: the plugin as one module. A macro may not call `Bun.build`. */
export function bundleMeter(): string {
  const argv = [process.execPath, "build", "plugin.ts", "--target=node", "--format=esm"];
  const { success, stdout, stderr } = Bun.spawnSync(argv, { cwd: import.meta.dir });
  if (!success) throw new Error(`Cannot bundle the meter\n${stderr}`);
  return stdout.toString();
}
