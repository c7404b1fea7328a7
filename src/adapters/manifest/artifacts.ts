// What a manifest's tool keeps between sessions.

import { rename, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import type { Events } from "../../support/events.ts";
import { isInside } from "../../support/files.ts";
import type { Runner } from "../../support/runner.ts";
import { shellScript } from "../../support/runner.ts";
import { saveStream } from "../../support/streams.ts";
import { nameList } from "../../support/text.ts";
import type { Manifest } from "./schema.ts";
import { containerPathOf } from "./schema.ts";

const LARGEST_UNPACKED_BYTES = 32 * 1024 ** 2;

// Arguments: the paths to leave out, one a line, then the artifacts. Those that are missing are named on stderr.
const PACK_SCRIPT = `excluded=$(mktemp) && printf '%s\\n' "$1" >"$excluded" && shift
for path; do
  shift
  if [ -e "/$path" ]; then set -- "$@" "$path"; else echo "missing $path" >&2; fi
done
[ $# -gt 0 ] || set -- dev/null
tar -cf - -C / -X "$excluded" -- "$@"`;

/** Saves the artifacts as a tar of paths from `/`. Returns whether the tool has all that it needs to resume. */
export async function saveArtifacts(
  container: Runner,
  manifest: Manifest,
  tarPath: string,
  events: Events,
): Promise<boolean> {
  const fromRoot = (path: string): string => containerPathOf(manifest, path).slice(1);
  const artifacts = manifest.extractable_artifacts.map((artifact) => ({
    ...artifact,
    path: fromRoot(artifact.container_path),
  }));
  if (artifacts.length === 0) return true;
  const logins =
    "copies" in manifest.authentication ? manifest.authentication.copies.map((copy) => fromRoot(copy.container)) : [];
  // A copied folder that holds an artifact must not take the artifact with it.
  const excluded = logins.filter((login) => !artifacts.some(({ path }) => isInside(`/${login}`, `/${path}`)));

  const script = shellScript(PACK_SCRIPT, excluded.join("\n"), ...artifacts.map(({ path }) => path));
  const report = await container.pipe(script, {}, (tar) =>
    saveStream(`${tarPath}.new`, tar, "The tar of the artifacts"),
  );
  const missing = artifacts.filter(({ path }) => report.split("\n").includes(`missing ${path}`));
  if (missing.length === artifacts.length) await rm(`${tarPath}.new`);
  else await rename(`${tarPath}.new`, tarPath).then(() => unpack(tarPath, artifacts, events));

  const needed = missing.filter((artifact) => artifact.required_for_resume).map(({ name }) => name);
  if (needed.length > 0)
    events.warn(`${manifest.display_name} left no ${nameList(needed)}, so it has nothing to resume`);
  return needed.length === 0;
}

/** A copy for people, in `artifacts/` beside the tar. Only regular files, so that nothing can point out of it. */
async function unpack(
  tarPath: string,
  artifacts: readonly { path: string; archive_subpath: string }[],
  events: Events,
): Promise<void> {
  const folder = join(dirname(tarPath), "artifacts");
  await rm(folder, { recursive: true, force: true });
  if (Bun.file(tarPath).size > LARGEST_UNPACKED_BYTES)
    return events.info(`The artifacts are large, and stay packed in ${tarPath}`);
  for (const [name, file] of await new Bun.Archive(await Bun.file(tarPath).bytes()).files()) {
    const artifact = artifacts.find(({ path }) => isInside(`/${path}`, `/${name}`));
    if (artifact)
      await Bun.write(join(folder, artifact.archive_subpath, relative(`/${artifact.path}`, `/${name}`)), file);
  }
}
