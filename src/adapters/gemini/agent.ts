import { posix, resolve } from "node:path";
import { homeFolder } from "../../support/paths.ts";
import type { Agent, Selection } from "../agent/agent.ts";
import { flag } from "../shared/flag.ts";
import { readGeminiConfig } from "./config.ts";
import { outputReader, storedReader } from "./rows.ts";

export const GEMINI: Agent = {
  name: "gemini",
  displayName: "Gemini CLI",
  defaultVersion: "0.72.0",
  folder: ".gemini",
  copied: ["skills", "agents", "commands", "policies", "hooks", "keybindings.json"],
  sharesSkills: true,
  mcpHeadersKey: "headers",
  forgetsModel: true,
  // The project's image may have no Node, or one that is too old.
  runsOnBun: true,
  reservedFlags: ["-p", "--prompt", "-r", "--resume", "--session-id", "-o", "--output-format"],
  conversations: {
    folder: ".gemini/tmp",
    path: /^[^/]+\/chats\/session-[^/]+\.jsonl$/,
    wantedLines: '"(sessionId|type|summary)":',
    reader: storedReader,
  },
  hostFolder: (env) => resolve(env.GEMINI_CLI_HOME || homeFolder(env), ".gemini"),
  install: async ({ version, fetch }) => ({
    entry: "bundle/gemini.js",
    folder: await fetch("@google/gemini-cli", version),
  }),
  readConfig: readGeminiConfig,
  turnArguments: (selection, files) => [
    "--output-format=stream-json",
    // Its tools read nothing outside the folders that it is given.
    ...[...new Set(files.map((path) => posix.dirname(path)))].flatMap((folder) => flag("include-directories", folder)),
    ...commonArguments(selection),
  ],
  tuiArguments: commonArguments,
  outputReader,
};

function commonArguments({ model, conversation, flags }: Selection): string[] {
  return ["--yolo", ...flag("model", model), ...flag("resume", conversation), ...flags];
}
