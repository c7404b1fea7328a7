// BuildKit keeps an image's layers after the image is removed, and its records carry no labels.
import type { DockerCommand } from "../command.ts";
import { parseSize } from "../sizes.ts";

export interface CacheRecord {
  readonly id: string;
  readonly parent: string | undefined;
  readonly description: string;
  /** An image holds this layer too. */
  readonly isShared: boolean;
  readonly bytes: number;
}

/** The first step of every image of ours names this folder. */
const OUR_STEP = "/opt/patchlab/";

/** Empty without buildx, whose absence means the legacy builder, which has no cache apart from its images. */
export async function listBuildCache(docker: DockerCommand): Promise<CacheRecord[]> {
  if (!(await docker.facts()).dialect.mayHaveBuildKit) return [];
  // Only recent versions can print JSON.
  const { stdout } = await docker.attempt(["buildx", "du", "--verbose"]);
  return parseBuildCache(stdout.toString());
}

export function parseBuildCache(text: string): CacheRecord[] {
  return text.split(/^(?=ID:)/m).flatMap((block) => {
    const field = (name: string): string => new RegExp(`^${name}:[ \\t]*(.*)`, "m").exec(block)?.[1] ?? "";
    if (!/^\w+$/.test(field("ID"))) return [];
    return {
      id: field("ID"),
      parent: /^Parents?:[\s-]*([a-z0-9]{20,})/m.exec(block)?.[1],
      description: field("Description"),
      isShared: field("Shared") === "true",
      bytes: parseSize(field("Size")),
    };
  });
}

/** Frees the layers of the images that we have removed since `before` was listed. */
export async function freeBuildCache(docker: DockerCommand, before: readonly CacheRecord[]): Promise<void> {
  if (before.length === 0) return;
  for (const { id } of releasedRecords(before, await listBuildCache(docker))) {
    await docker.attempt(["buildx", "prune", "--force", `--filter=id=${id}`]);
  }
}

/** The records of our builds that an image held before, and none holds now. Each comes before its parent. */
export function releasedRecords(before: readonly CacheRecord[], now: readonly CacheRecord[]): CacheRecord[] {
  const wasShared = new Set(before.filter(({ isShared }) => isShared).map(({ id }) => id));
  const byId = new Map(now.map((record) => [record.id, record]));
  const lineOf = (record: CacheRecord | undefined): CacheRecord[] =>
    record ? [record, ...lineOf(byId.get(record.parent ?? ""))] : [];
  return now
    .filter(({ id, isShared }) => !isShared && wasShared.has(id))
    .filter((record) => lineOf(record).some(({ description }) => description.includes(OUR_STEP)))
    .sort((a, b) => lineOf(b).length - lineOf(a).length);
}

/** The build cache that no image holds, whoever's builds made it. */
export async function looseBuildCacheBytes(docker: DockerCommand): Promise<number> {
  return (await listBuildCache(docker)).reduce((sum, { isShared, bytes }) => sum + (isShared ? 0 : bytes), 0);
}
