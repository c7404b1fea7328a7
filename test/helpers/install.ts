import { expect } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import type { SandboxUser } from "./sandbox.ts";
import type { User } from "./user.ts";

/** Serves a folder on loopback. */
export function serveFolder(folder: string) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch({ url }) {
      const file = Bun.file(join(folder, new URL(url).pathname));
      return (await file.exists()) ? new Response(file) : new Response("Not found", { status: 404 });
    },
  });
  return { url: server.url.origin, [Symbol.dispose]: () => void server.stop(true) };
}

/** A repository with this checkout's files as they are now, and nothing installed or built. */
export async function copyOfProject(user: User) {
  const copy = join(user.root, "source");
  const listing = await user.must(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: PROJECT,
  });
  for (const path of listing.split("\0")) {
    if (await Bun.file(join(PROJECT, path)).exists()) cpSync(join(PROJECT, path), join(copy, path));
  }
  await user.git("-C", copy, "init", "--quiet");
  await user.git("-C", copy, "add", "--all");
  await user.git("-C", copy, "commit", "--quiet", "--message", "Copy");
  return copy;
}

/** The model is on the host's loopback, so this also has `patchlab` start itself as the proxy. */
export async function expectMainJob(user: SandboxUser, patchlab: string) {
  await user.must([patchlab, "create", "--image", BASE_IMAGE, "-p", "run: echo done >result.txt"]);
  await user.must([patchlab, "apply"]);
  expect(await user.git("show", "HEAD:result.txt")).toBe("done");
}
