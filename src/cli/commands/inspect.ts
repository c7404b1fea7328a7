import { HOST_NAME } from "../../engine/container.ts";
import { describeSpending } from "../../runs/report/wording.ts";
import { describeSandboxes, type SandboxDescription } from "../../sandbox/describe.ts";
import { findSandbox } from "../../sandbox/find.ts";
import type { NetworkDescription } from "../../sandbox/network/status.ts";
import { refusalLabel } from "../../sandbox/network/status.ts";
import { formatBytes, formatTable, nameList, plural } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { JSON_FLAG, SANDBOX_ID } from "../flags/values.ts";
import { print, printJson } from "../output/log.ts";

export default appCommand({
  description: "Show a sandbox's container, branch and sessions",
  examples: ["patchlab inspect", "patchlab inspect 3f2a --json"],
  args: { id: SANDBOX_ID, json: JSON_FLAG },
  async run({ id, json }, app) {
    for (const description of await describeSandboxes([await findSandbox(app, id)])) {
      if (json) printJson(description);
      else print(formatTable(toRows(description).filter(([, value]) => value)));
    }
  },
});

function toRows(sandbox: SandboxDescription): string[][] {
  const { tool, conversation } = sandbox;
  const { memory, cpus, pids } = sandbox.limits;
  return [
    ["Sandbox", sandbox.id],
    ["Name", sandbox.name ?? ""],
    ["State", sandbox.state],
    ["Status", sandbox.status],
    ["Created", sandbox.createdAt],
    ["Tool", `${tool.name} ${tool.version}`],
    ["Packs", tool.packs.join(", ")],
    ["Container", `${sandbox.container}, on ${sandbox.baseImage}`],
    ["Services", sandbox.services.join(", ")],
    [
      "Limits",
      [memory && `${formatBytes(memory)} of memory`, cpus && plural(cpus, "core"), pids && `${pids} processes`]
        .filter(Boolean)
        .join(", "),
    ],
    ["State folder", sandbox.archive],
    ...sandbox.repositories.flatMap((repository) => [
      ["Repository", `${repository.root}, at ${repository.containerPath} inside`],
      ["  Folders", nameList(repository.sources)],
      ["  Branch", repository.branch],
      ["  Baseline", repository.baseline],
      ["  Withheld", nameList(repository.withheld, Number.POSITIVE_INFINITY)],
      ["  Refused", nameList(repository.refused, Number.POSITIVE_INFINITY)],
    ]),
    ...networkRows(sandbox),
    ["Conversation", [conversation?.id, conversation?.agent, conversation?.model].filter(Boolean).join(", ")],
    ["Spent", sandbox.tokens ? describeSpending(sandbox) : ""],
    ...sandbox.sessions.map(({ number, status, outcome, task, title }) => [
      `Session ${number}`,
      [outcome?.status ?? status, task ?? title].filter(Boolean).join(": "),
    ]),
  ];
}

function networkRows({ network, keys, allowedHosts, forwards, refusedHosts }: NetworkDescription): string[][] {
  return [
    ["Network", network],
    ["  Allowed", network === "locked" ? allowedHosts.join(", ") : ""],
    ["  Refused", refusedHosts.map(refusalLabel).join(", ")],
    ["Keys", keys === "host" ? "kept on the host" : "copied in"],
    ...forwards.map(({ port, listenPort }) => ["Host port", `${port}, as ${HOST_NAME}:${listenPort}`]),
  ];
}
