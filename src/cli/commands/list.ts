import { describeSandboxes, type SandboxDescription } from "../../sandbox/describe.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import { formatTable } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";

export default appCommand({
  description: "List the sandboxes of all repositories",
  examples: ["patchlab list", "patchlab list --json"],
  args: { json: JSON_FLAG },
  async run({ json }, app) {
    const sandboxes = await describeSandboxes(await listSandboxes(app));
    if (json) return printJson(sandboxes);
    if (sandboxes.length === 0) return log.info("No sandboxes. Start one with: patchlab create");
    print(formatTable([["ID", "STATUS", "CREATED", "REPOSITORY", "TASK"], ...sandboxes.map(toRow)]));
  },
});

function toRow({ id, status, createdAt, repositories, sessions }: SandboxDescription): string[] {
  const task = sessions.find((session) => session.task)?.task ?? "";
  return [id, status, age(createdAt), repositories.map(({ root }) => root).join(", "), task];
}

function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}
