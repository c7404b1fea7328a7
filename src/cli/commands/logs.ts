import { findSandbox } from "../../sandbox/find.ts";
import { LogReader } from "../../sandbox/log/read.ts";
import { appCommand } from "../command.ts";
import { parseCount, SANDBOX_ID } from "../flags/values.ts";
import { backlog, log, print } from "../output/log.ts";
import { formatEntry } from "../output/transcript.ts";

export default appCommand({
  description: "Show what was asked, run, answered and checked in a sandbox",
  examples: ["patchlab logs", "patchlab logs parser -f", "patchlab logs parser --session 2 --json"],
  args: {
    id: SANDBOX_ID,
    follow: { type: "boolean", alias: "f", description: "Go on until the session ends" },
    session: { type: "string", valueHint: "N", description: "Only this session" },
    json: { type: "boolean", description: "Print one JSON object a line" },
  },
  async run({ id, follow, session, json }, app) {
    const sandbox = await findSandbox(app, id);
    const count = sandbox.record.sessions.length;
    if (count === 0) return log.info(`Sandbox ${sandbox.label} has had no session`);
    const only = session === undefined ? undefined : parseCount("--session", session, count);
    const reader = new LogReader(sandbox.store, only, only);
    let isEmpty = true;
    for await (const entry of follow ? reader.follow(sandbox) : reader.readNew(count)) {
      isEmpty = false;
      const text = json ? JSON.stringify(entry) : formatEntry(entry);
      if (text !== undefined) print(text);
      await backlog();
      if (process.stdout.destroyed) return;
    }
    if (isEmpty) log.info("There is no log: an earlier release ran this, and kept none");
  },
});
