import { FillOrder, fillCache } from "../../sandbox/cache/build.ts";
import { parseJson } from "../../support/json.ts";
import { command } from "../command.ts";

export default command({
  description: "Fill the warm cache in the background. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: {},
  async run() {
    await fillCache(parseJson(FillOrder, await Bun.stdin.text(), "The order to fill the cache"));
  },
});
