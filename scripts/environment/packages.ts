import { terminalEvents } from "../../src/cli/output/events.ts";
import { PatchlabError } from "../../src/support/errors.ts";
import { run } from "../../src/support/process.ts";

/** Makes sure that programs are on PATH. `packages` maps each program to its Debian package. */
export async function requirePrograms(packages: Readonly<Record<string, string>>): Promise<void> {
  const missing = Object.entries(packages).filter(([program]) => !Bun.which(program));
  if (missing.length === 0) return;
  const names = missing.map(([, name]) => name);
  if (!isDebianRoot()) {
    throw new PatchlabError(`Missing programs: ${missing.map(([program]) => program).join(", ")}`, {
      hints: [`Install them and try again. Debian calls the packages: ${names.join(" ")}`],
    });
  }
  await terminalEvents.step(`Installing ${names.join(", ")}`, async () => {
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run(["apt-get", "update"], { env });
    await run(["apt-get", "install", "--yes", "--no-install-recommends", ...names], { env });
  });
}

export function isDebianRoot(): boolean {
  return process.getuid?.() === 0 && Bun.which("apt-get") !== null;
}
