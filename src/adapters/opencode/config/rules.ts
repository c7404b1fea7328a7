// The files that OpenCode takes its instructions and permissions from, in each folder down to the one it starts in.

import { posix } from "node:path";
import { CONFIG_NAMES, parseLayer } from "./layers.ts";

const OWN_NAMES = [...CONFIG_NAMES, ".opencode", "CONTEXT.md", ".claude/skills", ".agents/skills"];

/** With the files that a config names, as OpenCode does not start without some of them. */
export function findRules(read: (name: string) => string | undefined): string[] {
  const configs = ["", ".opencode"].flatMap((folder) => CONFIG_NAMES.map((name) => posix.join(folder, name)));
  return [...OWN_NAMES, ...configs.flatMap((path) => namedBy(path, read(path)))];
}

function namedBy(path: string, text: string | undefined): string[] {
  if (!text) return [];
  // A broken file is reported when the session starts.
  const config = parseLayer(path, text, () => undefined) ?? {};
  const textsAt = (...keys: string[]): string[] =>
    keys.flatMap((key) => [config[key]].flat(2)).filter((value) => typeof value === "string");
  const included = [...JSON.stringify(config).matchAll(/\{file:([^}]+)\}/g)].map(([, name = ""]) => name);
  const plugins = textsAt("plugin", "plugins").filter((name) => name.startsWith("."));
  return [
    ...textsAt("instructions").filter(isRelative),
    ...[...included, ...plugins].filter(isRelative).map((name) => posix.join(posix.dirname(path), name)),
  ];
}

function isRelative(name: string): boolean {
  return !/^(\/|~|\w+:\/\/|\{)/.test(name);
}
