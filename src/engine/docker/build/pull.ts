import { PatchlabError } from "../../../support/errors.ts";
import { lastLines } from "../../../support/text.ts";
import type { BuildOptions } from "../../images.ts";
import type { DockerCommand } from "../command.ts";
import { type InspectedImage, inspectImage } from "../inventory.ts";

export async function ensurePulled(
  docker: DockerCommand,
  image: string,
  { events, signal }: BuildOptions,
  platform?: string,
): Promise<InspectedImage> {
  const present = await inspectImage(docker, image);
  if (present) return present;
  const name = (await docker.facts()).dialect.pullName(image);
  const { stderr } = await events.step(`Pulling ${image}`, () =>
    docker.attempt(["pull", ...(platform ? [`--platform=${platform}`] : []), "--", name], { signal }),
  );
  signal?.throwIfAborted();
  const pulled = await inspectImage(docker, image);
  if (pulled) return pulled;
  throw new PatchlabError(`Cannot pull ${image}\n${lastLines(stderr, 3)}`, {
    hints: ["Check the name and the network. For a base, --image chooses another"],
  });
}
