// What patchlab has put on an engine.
import * as v from "valibot";
import { parseJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Engine } from "./command.ts";
import { BUILT_ON_LABEL, KIND_LABEL, ownLabelFilter, SHARED_BYTES_LABEL, STATE_LABEL, TITLE_LABEL } from "./labels.ts";
import { addedBytes, listedSizes } from "./sizes.ts";

export interface ImageSummary {
  readonly name: string;
  readonly kind: string;
  readonly title: string;
  readonly builtOn: string;
  readonly createdAt: string;
  /** On disk, without the image that it is built on. */
  readonly bytes: number;
  /** Whether this state folder built it. Tool images are shared by all that want the same content. */
  readonly isOwn: boolean;
}

const Images = v.array(
  v.object({
    Id: v.string(),
    RepoTags: v.nullish(v.array(v.string()), []),
    Created: v.string(),
    Size: v.number(),
    Config: v.object({ Labels: v.record(v.string(), v.string()) }),
  }),
);

/** Newest first, which puts each image before those that it is built on. */
export async function listImages(engine: Engine): Promise<ImageSummary[]> {
  const ids = await engine.lines(["images", "--quiet", `--filter=label=${KIND_LABEL}`]);
  if (ids.length === 0) return [];
  // One that has been removed meanwhile is left out of the answer.
  const [{ stdout }, sizes] = await Promise.all([
    engine.attempt(["image", "inspect", ...new Set(ids)]),
    listedSizes(engine),
  ]);
  return parseJson(Images, stdout.toString(), "Docker's description of the images")
    .map(({ Id, RepoTags, Created, Size, Config: { Labels } }) => ({
      name: RepoTags[0] ?? Id,
      kind: Labels[KIND_LABEL] ?? "",
      title: Labels[TITLE_LABEL] ?? "",
      builtOn: Labels[BUILT_ON_LABEL] ?? "",
      createdAt: new Date(Created).toISOString(),
      bytes: addedBytes(
        sizes,
        { Id, Size },
        { name: Labels[BUILT_ON_LABEL] ?? "", bytes: Number(Labels[SHARED_BYTES_LABEL] ?? 0) },
      ),
      isOwn: Labels[STATE_LABEL] === stateFolder(),
    }))
    .filter(({ name, kind, isOwn }) => /^(patchlab-(base|tool|warm)|sha256):/.test(name) && (isOwn || kind !== "warm"))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/** The state, such as "running" or "exited", of each container of this state folder, by name. */
export async function listContainers(engine: Engine): Promise<Map<string, string>> {
  const lines = await engine.lines(["ps", "--all", ownLabelFilter(), "--format={{.Names}} {{.State}}"]);
  return new Map(lines.map((line) => line.split(" ")).map(([name = "", state = ""]) => [name, state]));
}

/** False when a container or another image still needs it. */
export function removeImage(engine: Engine, name: string): Promise<boolean> {
  return engine.succeeds(["rmi", name]);
}
