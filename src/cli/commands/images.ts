import { currentEngineAddress, Engine } from "../../engine/docker/command.ts";
import { listImages } from "../../engine/docker/inventory.ts";
import { formatBytes, formatTable } from "../../support/text.ts";
import { command } from "../command.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";

export default command({
  description: "List patchlab's images: prepared bases, tools and the warm cache",
  examples: ["patchlab images", "patchlab images --json"],
  args: { json: JSON_FLAG },
  async run({ json }) {
    const images = await listImages(new Engine(await currentEngineAddress()));
    if (json) return printJson(images);
    if (images.length === 0) return log.info("No images yet. The first create builds one");
    const rows = images.map(({ name, kind, bytes, createdAt, title }) => [
      name,
      kind,
      formatBytes(bytes),
      createdAt.slice(0, 10),
      title,
    ]);
    print(formatTable([["IMAGE", "KIND", "SIZE", "CREATED", "HOLDS"], ...rows]));
  },
});
