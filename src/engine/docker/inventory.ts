// The images that an engine has.

import * as v from "valibot";
import { parseJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import type { ImageSummary } from "../images.ts";
import type { DockerCommand } from "./command.ts";
import { withoutRegistry } from "./dialects.ts";
import { BUILT_ON_LABEL, KIND_LABEL, SHARED_BYTES_LABEL, STATE_LABEL, TITLE_LABEL } from "./labels.ts";
import { addedBytes, listedSizes } from "./sizes.ts";

/** Podman leaves out the name of the hash. */
const Id = v.pipe(
  v.string(),
  v.transform((id) => (id.includes(":") ? id : `sha256:${id}`)),
);

const InspectedImage = v.object({ Id, Architecture: v.string(), Size: v.number() });
export type InspectedImage = v.InferOutput<typeof InspectedImage>;

const LabelledImages = v.array(
  v.object({
    Id,
    RepoTags: v.nullish(v.array(v.string()), []),
    Created: v.string(),
    Size: v.number(),
    Config: v.object({ Labels: v.record(v.string(), v.string()) }),
  }),
);

/** Newest first, which puts each image before those that it is built on. */
export async function listImages(docker: DockerCommand): Promise<ImageSummary[]> {
  const ids = await docker.lines(["images", "--quiet", `--filter=label=${KIND_LABEL}`]);
  if (ids.length === 0) return [];
  // One that has been removed meanwhile is left out of the answer.
  const [{ stdout }, sizes] = await Promise.all([
    docker.attempt(["image", "inspect", ...new Set(ids)]),
    listedSizes(docker),
  ]);
  return parseJson(LabelledImages, stdout.toString(), "The engine's description of the images")
    .map(({ Id, RepoTags, Created, Size, Config: { Labels } }) => ({
      name: withoutRegistry(RepoTags[0] ?? Id),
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

export function inspectImage(docker: DockerCommand, name: string): Promise<InspectedImage | undefined> {
  return docker.inspect("image", name, InspectedImage);
}
