// Rewrites the user's config so that it means the same in the container. All other text stays, and so does its order.

import { existsSync, statSync } from "node:fs";
import type { JsonObject } from "../../../opencode/config-text.ts";
import { type ConfigEdit, editConfig, type Json } from "../../../opencode/config-text.ts";
import { isInside } from "../../../support/files.ts";
import { trace } from "../../../support/trace.ts";
import type { NetworkView } from "../../../tools/network.ts";
import type { Project } from "../../../tools/tool.ts";
import { CONTAINER_HOME } from "../../shared/container.ts";
import { Importer } from "../../shared/importer.ts";
import { isObject, mapTexts, valueAt } from "../../shared/json.ts";
import { findLoopbackUrls, hostHeaderFor, routeLoopbackUrls } from "../../shared/urls.ts";
import { connectionTexts } from "./addresses.ts";
import { mapField } from "./frontmatter.ts";
import type { HostConfig, HostDocument } from "./host-config.ts";
import { mcpServers, parseLayer } from "./layers.ts";

const FILE_PLACEHOLDER = /^\s*\/\/.*|\{file:((?:\{env:[^}]*\}|[^}\n])+)\}/gm;

export class Relocator {
  /** Host paths that the config names and that do not exist. */
  readonly missing = new Set<string>();
  private readonly wanted = new Set<string>();
  /** Found by a pattern, and so not named. */
  private readonly matched = new Set<string>();
  private readonly scripts = new Set<string>();

  constructor(
    private readonly host: HostConfig,
    private readonly project: Pick<Project, "hostRoot" | "containerRoot">,
    private readonly network: NetworkView,
  ) {}

  /** Returns a document's text for the container, and notes the files that it names. */
  relocate(document: HostDocument): string {
    const { source, config } = document;
    const edited = editConfig({ path: source, text: document.text }, [
      ...this.valueEdits(document),
      ...this.permissionEdits(config, []),
    ]);
    return edited.replace(FILE_PLACEHOLDER, (match, path?: string) => {
      if (path === undefined) return match;
      const placed = this.stage(this.host.resolve(path, document.folder));
      return `{file:${JSON.stringify(placed).slice(1, -1)}}`;
    });
  }

  /** Stages what the documents name and what their scripts import, and rewrites the Markdown agents' rules. */
  async finish(): Promise<void> {
    const { host } = this;
    for (const path of this.wanted) if (!(await host.bring(path))) this.missing.add(path);
    for (const path of this.matched) await host.bringUnlessSecret(path);
    const importer = new Importer(host);
    for (const path of [...host.codeFiles, ...this.scripts]) await importer.follow(path);
    for (const path of host.agentFiles.map((hostPath) => host.stagedPath(hostPath))) {
      const content = ["permission", "permissions"].reduce(
        (text, field) => mapField(text, field, (rule) => this.moveRule(rule)),
        host.files.text(path) ?? "",
      );
      host.files.set(path, { content });
    }
  }

  /** For `OPENCODE_PERMISSION`, which holds the value of `permission` as JSON. */
  relocateRules(text: string): string {
    const file = { path: "OPENCODE_PERMISSION", text };
    const rules = parseLayer(file.path, text, trace);
    return rules ? editConfig(file, this.permissionEdits(rules, [], true)) : text;
  }

  private valueEdits({ config, values, folder }: HostDocument): ConfigEdit[] {
    const changed = new Map<string, { path: readonly string[]; value: Json }>();
    const change = (path: readonly string[], rewrite: (text: string) => string): void => {
      const value = changed.get(path.join("\0"))?.value ?? valueAt(config, ...path);
      if (value !== undefined) changed.set(path.join("\0"), { path, value: mapTexts(value, rewrite) });
    };

    for (const { path, text } of connectionTexts(values)) {
      if (findLoopbackUrls(text).length === 0) continue;
      // The URL may stand behind a placeholder, so the filled-in value takes the place of the written one.
      const written = valueAt(config, ...path);
      change(path, (item) =>
        routeLoopbackUrls(typeof written === "string" ? text : this.host.fillVariables(item), this.network),
      );
    }
    for (const path of [["instructions"], ["skills", "paths"]]) change(path, (item) => this.placeAbsolute(item));
    if (Array.isArray(config.skills)) change(["skills"], (item) => this.placeAbsolute(item));
    for (const key of ["plugin", "plugins"]) {
      // An entry may come with options, whose paths are not ours to copy.
      const entries = [valueAt(config, key) ?? []].flat().map((entry) => [entry].flat()[0]);
      const names = new Set(entries.map((entry) => valueAt(entry, "package") ?? entry));
      change([key], (item) => (names.has(item) ? this.placePlugin(item, folder) : item));
    }
    for (const { path } of mcpServers(config)) change([...path, "command"], (word) => this.placeScript(word));
    const hostHeaders = mcpServers(values).flatMap(({ path, server }) => {
      const value = hostHeaderFor(server, this.network);
      return value ? [{ path: [...path, "headers", "Host"], value }] : [];
    });
    return [...changed.values(), ...hostHeaders];
  }

  /** A rule about a host path must hold for the same file inside. */
  private permissionEdits(object: JsonObject, path: readonly string[], areRules = false): ConfigEdit[] {
    return Object.entries(object).flatMap(([key, value]): ConfigEdit[] => {
      const keys = [...path, key];
      if (isObject(value)) return this.permissionEdits(value, keys, areRules || key === "permission");
      if (key === "permissions") return [{ path: keys, value: mapTexts(value, (text) => this.moveRule(text)) }];
      const moved = areRules ? this.moveRule(key) : key;
      return moved === key || Object.hasOwn(object, moved) ? [] : [{ path: keys, renameTo: moved }];
    });
  }

  private moveRule(pattern: string): string {
    const { hostRoot, containerRoot } = this.project;
    if (!/^(\/|~\/|\$HOME\/)/.test(pattern)) return pattern;
    const absolute = pattern.replace(/^(~|\$HOME)/, this.host.home);
    if (isInside(hostRoot, absolute)) return containerRoot + absolute.slice(hostRoot.length);
    return isInside(this.host.home, pattern) && pattern.startsWith("/")
      ? CONTAINER_HOME + pattern.slice(this.host.home.length)
      : pattern;
  }

  /** Relative instructions and skills start at the project, and need no change. */
  private placeAbsolute(pattern: string): string {
    if (!/^(\/|~\/)/.test(this.host.fillVariables(pattern))) return pattern;
    const { hostRoot, containerRoot } = this.project;
    const absolute = this.host.resolve(pattern, "/");
    // What the repository holds arrives by the snapshot, or not at all.
    if (isInside(hostRoot, absolute)) return containerRoot + absolute.slice(hostRoot.length);
    if (!/[*?[{]/.test(absolute)) return this.stage(absolute);
    const fixedFolder = absolute.replace(/[^/]*[*?[{].*$/, "");
    const matches = existsSync(fixedFolder) ? new Bun.Glob(absolute).scanSync({ dot: true, followSymlinks: true }) : [];
    for (const match of matches) this.matched.add(match);
    return this.host.containerPath(absolute);
  }

  private placePlugin(entry: string, folder: string): string {
    if (entry.startsWith("file://"))
      return Bun.pathToFileURL(this.stageScript(Bun.fileURLToPath(this.host.fillVariables(entry)))).href;
    return /^(\.{1,2}|~|\{env:HOME\})?\//.test(entry) ? this.stageScript(this.host.resolve(entry, folder)) : entry;
  }

  /** An MCP server's script in the user's home comes along. Programs are built for the host, and do not. */
  private placeScript(word: string): string {
    const path = this.host.resolve(word, "/");
    const isScript =
      /^(\/|~\/|\{env:HOME\}\/).*\.([cm]?[jt]s|py|sh|rb)$/.test(word) && !isInside(this.project.hostRoot, path);
    return isScript && statSync(path, { throwIfNoEntry: false })?.isFile() ? this.stageScript(path) : word;
  }

  private stageScript(hostPath: string): string {
    this.scripts.add(hostPath);
    return this.stage(hostPath);
  }

  private stage(hostPath: string): string {
    this.wanted.add(hostPath);
    return this.host.containerPath(hostPath);
  }
}
