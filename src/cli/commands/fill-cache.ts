import { buildCache, CacheRequest } from "../../sandbox/cache/build.ts";
import { parseJson } from "../../support/json.ts";
import { appCommand } from "../command.ts";

export default appCommand({
  description: "Fill the warm cache in the background. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: {},
  async run(_args, app) {
    await buildCache(app, parseJson(CacheRequest, await Bun.stdin.text(), "The request to fill the cache"));
  },
});
