// The Debian releases whose Docker the tests run, each as a root folder and a client for this machine.

import { existsSync } from "node:fs";
import { mkdir, rename, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { terminalEvents } from "../../src/cli/output/events.ts";
import { contentHash } from "../../src/support/hash.ts";
import { lock } from "../../src/support/lock.ts";
import { run } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";
import { type CondaOrder, condaFolder, installFromConda } from "./conda.ts";
import { requirePrograms } from "./packages.ts";

export type Release = 12 | 13;

const ENGINE_PACKAGES = ["docker.io", "iptables", "iproute2", "procps", "mount"];
const ROOTLESS_PACKAGES = ["uidmap", "rootlesskit", "slirp4netns", "passt"];
const PODMAN_PACKAGES = ["podman", "crun", "catatonit", "nftables"];
const CLUSTER_PACKAGES = ["containernetworking-plugins", "docker-registry"];
const RELEASES = {
  12: { suite: "bookworm", packages: ENGINE_PACKAGES },
  13: {
    suite: "trixie",
    packages: [
      ...ENGINE_PACKAGES,
      ...ROOTLESS_PACKAGES,
      ...PODMAN_PACKAGES,
      ...CLUSTER_PACKAGES,
      "runsc",
      "openssh-server",
    ],
  },
} as const;

/** Newer than Debian 13's own, and built to run on any Linux. */
const CURRENT_CLIENT: CondaOrder = {
  name: "docker-29.5.2-buildx-0.34.1",
  packages: ["docker-cli=29.5.2", "docker-buildx=0.34.1"],
  programs: ["docker", "docker-buildx"],
};

export function rootFolder(release: Release): string {
  return join(CACHE, `debian-${release}-${contentHash(RELEASES[release].packages)}`);
}

/** Holds `docker`, and is its plugin folder as well. Debian 12 has no buildx. */
export function clientFolder(release: Release): string {
  return release === 13 ? condaFolder(CURRENT_CLIENT) : join(rootFolder(release), "client");
}

export async function installRelease(release: Release): Promise<void> {
  if (release === 13) await installFromConda(CURRENT_CLIENT);
  const root = rootFolder(release);
  using _held = await lock(`${root}.lock`);
  if (existsSync(root)) return;
  await requirePrograms({ mmdebstrap: "mmdebstrap" });
  await terminalEvents.step(`Installing Debian ${release}'s Docker in a folder of its own (once)`, async () => {
    const { suite, packages } = RELEASES[release];
    const partial = `${root}.partial`;
    await rm(partial, { recursive: true, force: true });
    const keyring = "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg";
    await run(["mmdebstrap", "--variant=apt", keyring, `--include=${packages.join(",")}`, suite, partial]);
    if (release === 12) {
      await mkdir(join(partial, "client"));
      await symlink("../usr/bin/docker", join(partial, "client/docker"));
    }
    await rename(partial, root);
  });
}
