import { formatTable } from "../../support/text.ts";
import { findSource } from "../../workspace/repository.ts";
import { appCommand } from "../command.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { print, printJson } from "../output/log.ts";

export default appCommand({
  description: "List the tools that a sandbox can run",
  examples: ["patchlab list-tools", "patchlab list-tools ../other-repository --json"],
  args: {
    folder: { type: "positional", description: "A repository whose tools are listed too; by default, the current one" },
    json: JSON_FLAG,
  },
  async run({ folder, json }, app) {
    const source = folder === undefined ? await findSource(".").catch(() => undefined) : await findSource(folder);
    const entries = await app.tools.list(source ? [source.root] : [], app.events);
    const tools = entries.map(({ name, displayName, origin, takesPrompt, manifest }) => ({
      name,
      displayName,
      origin,
      takesPrompt,
      path: manifest?.path ?? null,
    }));
    if (json) return printJson(tools);
    const rows = tools.map((tool) => [
      tool.name,
      tool.displayName,
      tool.takesPrompt ? "yes" : "no",
      tool.origin,
      tool.path ?? "",
    ]);
    print(formatTable([["NAME", "TOOL", "PROMPT", "FROM", "MANIFEST"], ...rows]));
  },
});
