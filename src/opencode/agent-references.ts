// The places that name an agent. OpenCode fails when they name one that is gone.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { readBytes, unlessMissing } from "../support/files.ts";
import type { FileEdit } from "./agent-edits.ts";
import { AGENT_SECTIONS } from "./agents.ts";
import type { ConfigChange, ConfigFile } from "./config-file.ts";
import type { Json } from "./config-text.ts";
import { DELEGATION_ACTION } from "./permissions.ts";

export interface Redirection {
  readonly from: string;
  /** `undefined` removes the reference. */
  readonly to: string | undefined;
}

const COMMAND_SECTIONS = ["command", "commands"];

/** Redirects the default agent and the commands in config files. */
export function redirectConfig(files: readonly ConfigFile[], { from, to }: Redirection): FileEdit[] {
  const UsesAgent = v.object({ agent: v.literal(from) });
  return files.flatMap((file) => {
    const commands = COMMAND_SECTIONS.flatMap((section) =>
      keysWhere(file.config[section], UsesAgent).map((command) => [section, command, "agent"]),
    );
    const paths = file.config.default_agent === from ? [["default_agent"], ...commands] : commands;
    return paths.map((path) => ({ file, path, value: to }));
  });
}

/** Renames an agent's entries, and the rules of other agents that name it. */
export function renameAgent(files: readonly ConfigFile[], from: string, renameTo: string): FileEdit[] {
  const action = DELEGATION_ACTION[1];
  const Rules = v.object({ [from]: v.string(), [renameTo]: v.optional(v.never()) });
  const HasRule = v.object({ permission: v.object({ [action]: Rules }) });
  return files.flatMap((file) => {
    const callers = keysWhere(file.config.agent, HasRule).filter((name) => name !== from);
    const paths = [
      ...AGENT_SECTIONS.map((section) => [section, from]),
      ...callers.map((name) => ["agent", name, "permission", action, from]),
    ];
    return paths.map((path) => ({ file, path, renameTo }));
  });
}

/** Redirects the Markdown commands of a config folder. */
export async function redirectCommandFiles(folder: string, { from, to }: Redirection): Promise<ConfigChange[]> {
  const agentLine = new RegExp(`^agent:[ \\t]*(["']?)${RegExp.escape(from)}\\1([ \\t]+#.*|[ \\t]*)\\r?\\n`, "m");
  const redirect = (frontmatter: string): string =>
    frontmatter.replace(agentLine, (line) => (to === undefined ? "" : line.replace(from, to)));
  const changes: ConfigChange[] = [];
  for (const section of COMMAND_SECTIONS) {
    const names = (await unlessMissing(readdir(join(folder, section), { recursive: true }))) ?? [];
    for (const path of names.filter((name) => name.endsWith(".md")).map((name) => join(folder, section, name))) {
      const before = (await readBytes(path))?.toString();
      const after = before?.replace(/^\uFEFF?---\r?\n.*?\n---/s, redirect);
      if (after !== undefined && after !== before) changes.push({ path, before, after });
    }
  }
  return changes;
}

function keysWhere(section: Json | undefined, schema: v.GenericSchema): string[] {
  return Object.entries(section ?? {}).flatMap(([key, value]) => (v.is(schema, value) ? [key] : []));
}
