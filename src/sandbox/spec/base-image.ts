import { join } from "node:path";
import { IMAGE_REFERENCE } from "../../engine/images.ts";
import { detectBaseImage } from "../../project/base-image.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import type { Tool } from "../../tools/tool.ts";
import { foldersDownTo } from "../../workspace/paths.ts";
import type { Source } from "../../workspace/repository.ts";

/** The user's choice, else what suits the first source's project, else the tool's own. */
export async function chooseBaseImage(
  given: string | undefined,
  tool: Tool,
  [first]: readonly Source[],
  events: Events,
): Promise<string> {
  if (given !== undefined) {
    if (IMAGE_REFERENCE.test(given)) return given;
    throw new UsageError(`"${given}" is not an image name`);
  }
  const folders = first ? foldersDownTo(first.folder).map((folder) => join(first.root, folder)) : [];
  const fallback = tool.needsOwnBaseImage ? "the tool's manifest names it" : "nothing in the project suggests another";
  const detected = tool.needsOwnBaseImage ? undefined : await detectBaseImage(folders.reverse(), events);
  const { image, reason } = detected ?? { image: tool.defaultBaseImage, reason: fallback };
  if (!IMAGE_REFERENCE.test(image)) {
    throw new PatchlabError(`${JSON.stringify(image)} is not an image name, though ${reason}`, {
      hints: ["Choose a base with --image"],
    });
  }
  events.info(`Base image ${image}, because ${reason} (--image chooses another)`);
  return image;
}
