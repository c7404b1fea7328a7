// Writes commits and tags again without the hidden files. The same input gives the same ids, which the warm cache needs.

import { rm } from "node:fs/promises";
import { parseCommit } from "../git/commits.ts";
import { readObjects } from "../git/objects.ts";
import { quotePath } from "../git/paths.ts";
import { ABSENT, type Entry } from "../git/trees.ts";
import type { Repository } from "../repository.ts";
import { makeTemporaryFolder } from "../scratch.ts";
import { type GraphCommit, parentsFirst } from "./graph.ts";
import type { Tip } from "./hidden.ts";
import type { Ref } from "./refs.ts";

interface Rewrite {
  readonly graph: readonly GraphCommit[];
  readonly tags: readonly Ref[];
  readonly tip: Tip;
  isHidden(file: Entry): boolean;
}

const BRANCH = "refs/heads/rewritten";
const SIGNATURE = /^-----BEGIN (PGP|SSH|SIGNED) (SIGNATURE|MESSAGE)-----$.*/ms;

/** Returns the new id of each commit and annotated tag that has one. Those before the first hidden file keep theirs. */
export async function rewriteHistory(repository: Repository, rewrite: Rewrite): Promise<Map<string, string>> {
  const commits = commitsToRewrite(rewrite);
  if (commits.length === 0) return new Map();
  const ids = new Set(commits.map(({ id }) => id));
  const tags = rewrite.tags.filter(({ oid, commit }) => oid !== commit && ids.has(commit));
  const originals = [...ids.union(new Set(tags.map(({ oid }) => oid)))];
  const texts = new Map<string, string>();
  await readObjects(repository.git, originals, ({ name, content }) => texts.set(name, content.toString("latin1")));

  const marks = new Map(originals.map((oid, index) => [oid, `:${index + 1}`]));
  const nameOf = (oid: string): string => marks.get(oid) ?? oid;
  const commands = [
    ...commits.map((commit) => commitCommand(commit, texts.get(commit.id) ?? "", nameOf, rewrite)),
    ...tags.map((tag) => tagCommand(tag, texts.get(tag.oid) ?? "", nameOf)),
    ...originals.map((oid) => `get-mark ${nameOf(oid)}\n`),
  ];
  const written = await fastImport(repository, commands.join(""), rewrite.tip.commit.length === 64 ? "sha256" : "sha1");
  return new Map(originals.map((oid, index) => [oid, written[index] ?? ""]));
}

function commitsToRewrite({ graph, tip, isHidden }: Rewrite): GraphCommit[] {
  const affected = new Set<string>();
  const keepsHiddenFileOfTip = ({ changes }: GraphCommit): boolean => {
    const changed = new Set(changes.map(({ path }) => path));
    return tip.hidden.some(({ path }) => !changed.has(path));
  };
  return parentsFirst(graph).filter((commit) => {
    const { id, parents, changes } = commit;
    const inherits = parents.length > 0 ? parents.some((parent) => affected.has(parent)) : keepsHiddenFileOfTip(commit);
    if (inherits || changes.some((change) => change.mode !== ABSENT && isHidden(change))) affected.add(id);
    return affected.has(id);
  });
}

function commitCommand(
  { id, parents, changes }: GraphCommit,
  text: string,
  nameOf: (oid: string) => string,
  { tip, isHidden }: Rewrite,
): string {
  const { headers, message } = parseCommit(text);
  const isShown = (file: Entry): boolean => file.mode !== ABSENT && !isHidden(file);
  const removed = changes.filter((change) => !isShown(change) && isShown(change.before));
  return [
    ...(parents.length === 0 ? [`reset ${BRANCH}`] : []),
    `commit ${BRANCH}`,
    `mark ${nameOf(id)}`,
    identityLine("author", headers),
    identityLine("committer", headers),
    ...headers.filter((header) => header.startsWith("encoding ")).slice(0, 1),
    `data ${message.length}\n${message}`,
    ...parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${nameOf(parent)}`),
    ...(parents.length === 0 ? [`M 040000 ${tip.admittedTree} ""`] : []),
    // Removals go first, so that a file can take a folder's place.
    ...removed.map(({ path }) => `D ${quotePath(path)}`),
    ...changes.filter(isShown).map(({ mode, oid, path }) => `M ${mode} ${oid} ${quotePath(path)}`),
    "\n",
  ].join("\n");
}

function tagCommand({ name, oid, commit }: Ref, text: string, nameOf: (oid: string) => string): string {
  const [headers = "", ...paragraphs] = text.split("\n\n");
  const message = paragraphs.join("\n\n").replace(SIGNATURE, "");
  return [
    `tag ${name.slice("refs/tags/".length)}`,
    `mark ${nameOf(oid)}`,
    `from ${nameOf(commit)}`,
    identityLine("tagger", headers.split("\n")),
    `data ${message.length}\n${message}\n`,
  ].join("\n");
}

/** Old histories have names and dates that fast-import would stop at. */
function identityLine(role: string, headers: readonly string[]): string {
  const given = headers.find((header) => header.startsWith(`${role} `))?.slice(role.length + 1) ?? "";
  const [, name = "", email = ""] = /^([^<>\0]*?) ?<([^<>\0]*)/.exec(given) ?? [];
  const [, seconds = "0", zone = "+0000"] = /> *(\d{1,11})(?: ([+-](?:0\d|1[0-3])\d\d|[+-]1400)$)?/.exec(given) ?? [];
  return `${role} ${name} <${email}> ${Number(seconds)} ${zone}`;
}

/** The objects go to the store. fast-import also writes refs, so it runs in a repository of its own. */
async function fastImport(repository: Repository, commands: string, objectFormat: string): Promise<string[]> {
  const folder = await makeTemporaryFolder(repository);
  try {
    const settings = ["core.ignoreCase=false", "core.fsync=none", "pack.compression=1", "pack.packSizeLimit=0"];
    // Without spare memory, glibc spends half of the time giving it back and asking for it again.
    const git = repository.git.in(folder).with({ GIT_DIR: folder, MALLOC_TOP_PAD_: "4000000" }, settings);
    await git.text(["init", "--quiet", "--bare", "--template=", `--object-format=${objectFormat}`], {
      env: { GIT_OBJECT_DIRECTORY: undefined },
    });
    return await git.lines(["fast-import", "--quiet", "--done"], { input: Buffer.from(`${commands}done\n`, "latin1") });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
