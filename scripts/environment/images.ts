import { rm } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { lock } from "../../src/support/lock.ts";
import { run, tryRun } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";
import type { TestEngine } from "./engine.ts";
import { requirePrograms } from "./packages.ts";

/** Debian without git, ripgrep, certificates or a compiler, which it can install from a source of its own. */
export const BARE_IMAGE = "patchlab-test-bare:2";
/** The same with those packages installed, and curl and procps. */
export const BASE_IMAGE = "patchlab-test-base:2";

const PUBLIC_DEBIAN = "debian:bookworm-slim";
const DEFAULT_BASE = "node:22-slim";

export async function makeBaseImages({ env, isPrivate }: TestEngine): Promise<void> {
  const docker = (args: string[], input?: string): Promise<string> => run(["docker", ...args], { env, input });
  const succeeds = async (...args: string[]): Promise<boolean> =>
    (await tryRun(["docker", ...args], { env })).exitCode === 0;

  using _held = await lock(join(CACHE, "images.lock"));
  if (await succeeds("image", "inspect", BASE_IMAGE)) return;
  await terminalEvents.step("Making the base images (once)", async () => {
    if (!isPrivate && (await succeeds("pull", PUBLIC_DEBIAN))) {
      const dockerfile = `FROM ${PUBLIC_DEBIAN}\nCOPY local-apt.sh /\nRUN sh /local-apt.sh`;
      await docker(["build", "--tag", BARE_IMAGE, "--file", "-", import.meta.dir], dockerfile);
    } else {
      const tarball = await bootstrapDebian();
      await docker([
        "import",
        "--change",
        "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        tarball,
        BARE_IMAGE,
      ]);
      await rm(tarball);
    }
    const install =
      "apt-get update && apt-get install -y --no-install-recommends git ripgrep ca-certificates curl procps";
    await docker(["build", "--tag", BASE_IMAGE, "-"], `FROM ${BARE_IMAGE}\nRUN ${install}`);
    // The private engine cannot pull, so this stands in for the default when trying things by hand.
    if (isPrivate) await docker(["tag", BASE_IMAGE, DEFAULT_BASE]);
  });
}

async function bootstrapDebian(): Promise<string> {
  await requirePrograms({ mmdebstrap: "mmdebstrap" });
  const tarball = join(CACHE, "debian.tar");
  const hook = '--customize-hook=chroot "$1" sh <"$LOCAL_APT_SCRIPT"';
  await run(["mmdebstrap", "--variant=apt", hook, "bookworm", tarball], {
    env: { LOCAL_APT_SCRIPT: join(import.meta.dir, "local-apt.sh") },
  });
  return tarball;
}
