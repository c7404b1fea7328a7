import { join, resolve } from "node:path";
import { homeFolder } from "../../support/paths.ts";
import type { Agent, Selection } from "../agent/agent.ts";
import { flag } from "../shared/flag.ts";
import { readClaudeConfig } from "./config.ts";
import { claudeReader } from "./rows.ts";

const FULL_PERMISSIONS = "--dangerously-skip-permissions";

export const CLAUDE: Agent = {
  name: "claude",
  displayName: "Claude Code",
  defaultVersion: "2.1.358",
  folder: ".claude",
  copied: ["rules", "skills", "agents", "commands", "output-styles", "hooks", "keybindings.json"],
  sharesSkills: false,
  mcpHeadersKey: "headers",
  reservedFlags: ["-p", "--print", "-r", "--resume", "-c", "--continue", "--session-id", "--output-format"],
  conversations: {
    folder: ".claude/projects",
    path: /^[^/]+\/[\da-f-]+\.jsonl$/,
    wantedLines: '"type":"(user|assistant|ai-title|custom-title)"',
    reader: claudeReader,
  },
  hostFolder: (env) => resolve(env.CLAUDE_CONFIG_DIR || join(homeFolder(env), ".claude")),
  async install({ version, cpu, libc, fetch }) {
    const folder = await fetch(`@anthropic-ai/claude-code-linux-${cpu}${libc === "musl" ? "-musl" : ""}`, version);
    return { entry: "claude", files: { claude: join(folder, "claude") } };
  },
  readConfig: readClaudeConfig,
  turnArguments: (selection) => [
    "--print",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    ...commonArguments(selection),
  ],
  tuiArguments: commonArguments,
  outputReader: () => ({ readRow: claudeReader() }),
};

function commonArguments({ model, conversation, flags }: Selection): string[] {
  return [FULL_PERMISSIONS, ...flag("model", model), ...flag("resume", conversation), ...flags];
}
