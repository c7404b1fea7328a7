import { chooseEngine } from "../../sandbox/engine.ts";
import { formatBytes, formatTable } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { ENGINE_FLAG } from "../flags/engine.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";

export default appCommand({
  description: "List patchlab's images: prepared bases, tools and the warm cache",
  examples: ["patchlab images", "patchlab images --json"],
  args: { engine: ENGINE_FLAG, json: JSON_FLAG },
  async run({ engine, json }, app) {
    const images = await (await chooseEngine(app, engine)).images.list();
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
