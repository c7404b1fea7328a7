import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { homeFolder } from "../../support/paths.ts";
import type { Agent, Selection } from "../agent/agent.ts";
import { flag } from "../shared/flag.ts";
import { readCodexConfig } from "./config.ts";
import { readIndexRow, readOutputRow, readStoredRow } from "./rows.ts";

const FULL_PERMISSIONS = "--dangerously-bypass-approvals-and-sandbox";
/** The rest of its package is for voice, and for a sandbox of its own. */
const NEEDED_FILES = ["bin/codex", "bin/codex-code-mode-host", "codex-path/rg", "codex-package.json"];

export const CODEX: Agent = {
  name: "codex",
  displayName: "Codex CLI",
  defaultVersion: "0.177.3",
  folder: ".codex",
  copied: ["skills", "rules", "agents", "prompts"],
  sharesSkills: true,
  mcpHeadersKey: "http_headers",
  isTerse: true,
  forgetsModel: true,
  reservedFlags: ["exec", "resume", "--last", "--json", "--ephemeral"],
  // Its TUI fetches a tip.
  needlessHosts: ["raw.githubusercontent.com"],
  conversations: {
    folder: ".codex/sessions",
    path: /\/rollout-[^/]+\.jsonl$/,
    index: ".codex/session_index.jsonl",
    wantedLines: '"(session_meta|turn_context|item_completed|token_usage_record|thread_name)"',
    reader: () => (row) => [...readStoredRow(row), ...readIndexRow(row)],
  },
  hostFolder: (env) => resolve(env.CODEX_HOME || join(homeFolder(env), ".codex")),
  async install({ version, cpu, fetch }) {
    // The same static build serves both kinds of libc.
    const target = `${cpu === "x64" ? "x86_64" : "aarch64"}-unknown-linux-musl`;
    const folder = join(await fetch("@openai/codex", `${version}-linux-${cpu}`), "vendor", target);
    // Older releases do without some of them.
    const present = NEEDED_FILES.filter((path) => existsSync(join(folder, path)));
    return { entry: "bin/codex", files: Object.fromEntries(present.map((path) => [path, join(folder, path)])) };
  },
  readConfig: readCodexConfig,
  turnArguments: (selection) => [
    "exec",
    "--json",
    // Above several repositories, it starts in none.
    "--skip-git-repo-check",
    ...commonArguments(selection),
    "-",
  ],
  tuiArguments: commonArguments,
  outputReader: () => ({ readRow: readOutputRow }),
};

function commonArguments({ model, conversation, flags }: Selection): string[] {
  return [FULL_PERMISSIONS, ...flag("model", model), ...flags, ...(conversation ? ["resume", conversation] : [])];
}
