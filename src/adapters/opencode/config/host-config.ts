// Reads the user's OpenCode configuration on the host, and lays it out for the container.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { peekAtConfig } from "../../../opencode/config-file.ts";
import { openCodeFolders } from "../../../opencode/paths.ts";
import { isInside } from "../../../support/files.ts";
import { homeFolder } from "../../../support/paths.ts";
import type { Environment } from "../../../support/process.ts";
import { FILE_LIMITS, readWhole } from "../../../support/read-file.ts";
import type { Place } from "../../shared/host-files.ts";
import { ELSEWHERE, HostFiles } from "../../shared/host-files.ts";
import { importsOf, isPackageName, JAVASCRIPT } from "../../shared/imports.ts";
import { mapTexts, objectAt } from "../../shared/json.ts";
import { AGENT_FILE, agentLayer, CONFIG_NAMES, type Layer, type OnBroken, parseLayer, spellModels } from "./layers.ts";

/** From the container's home. */
export const CONFIG_FOLDER = ".config/opencode";
export const RECENT_MODELS = ".local/state/opencode/model.json";
const SHARED_WITH_OTHER_TOOLS = [".claude/CLAUDE.md", ".claude/skills", ".agents/skills"];
export const STAGED_FOLDERS = [CONFIG_FOLDER, ".opencode", ELSEWHERE, ".claude/skills", ".agents/skills"];

/** One of the user's config files. */
export interface HostDocument extends Layer {
  readonly text: string;
  /** Where its relative paths start on the host. */
  readonly folder: string;
  /** From the container's home. Absent for the text of `OPENCODE_CONFIG_CONTENT`. */
  readonly stagedPath?: string;
}

const NEVER_COPIED = /^(service\.json|log|project|bin)$|(^|\/)\.git$/;
const CODE_FILE = /^(plugin|tool)s?\/[^/]+(\/index)?\.[cm]?[jt]sx?$/;
const RULE_FILE = /^(agent|mode)s?\/.+\.md$/;
const PACKAGE_FILES = /^(node_modules|package\.json|package-lock\.json|bun\.lockb?)$/;

export class HostConfig extends HostFiles {
  readonly documents: HostDocument[] = [];
  /** The layers below and above the project's. */
  readonly lower: Layer[] = [];
  readonly upper: Layer[] = [];
  /** Variables that point at a staged file. */
  readonly pathVariables: Record<string, string> = {};
  /** Host paths of the Markdown agents, and of the plugins and tools that OpenCode finds by itself. */
  readonly agentFiles: string[] = [];
  readonly codeFiles: string[] = [];
  /** Whether one of the user's plugins or tools imports a package. */
  needsPackages = false;

  constructor(
    readonly env: Environment,
    private readonly options: { readonly copiesSecrets?: boolean; readonly onBroken?: OnBroken } = {},
  ) {
    const home = homeFolder(env);
    const places: Place[] = [
      [openCodeFolders(env).config, CONFIG_FOLDER],
      ...[".opencode", ...SHARED_WITH_OTHER_TOOLS].map((path) => [join(home, path), path] as const),
    ];
    super(home, places, options.copiesSecrets);
  }

  async read(): Promise<void> {
    const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_TUI_CONFIG, OPENCODE_CONFIG_CONTENT } = this.env;
    const folders = openCodeFolders(this.env);
    this.lower.push(...(await this.readFolder(folders.config, ["config.json", ...CONFIG_NAMES])));
    if (OPENCODE_CONFIG) this.lower.push(...this.readDocument(await this.bringVariable("OPENCODE_CONFIG")));
    this.upper.push(...(await this.readFolder(join(this.home, ".opencode"), CONFIG_NAMES)));
    if (OPENCODE_CONFIG_DIR) {
      this.upper.push(...(await this.readFolder(resolve(OPENCODE_CONFIG_DIR), CONFIG_NAMES)));
      this.pathVariables.OPENCODE_CONFIG_DIR = this.containerPath(resolve(OPENCODE_CONFIG_DIR));
    }
    if (OPENCODE_CONFIG_CONTENT)
      this.upper.push(
        ...this.addDocument({ source: "OPENCODE_CONFIG_CONTENT", text: OPENCODE_CONFIG_CONTENT, folder: "." }),
      );
    if (OPENCODE_TUI_CONFIG) await this.bringVariable("OPENCODE_TUI_CONFIG");
    if (this.env.OPENCODE_MODELS_PATH) await this.bringVariable("OPENCODE_MODELS_PATH");

    for (const path of SHARED_WITH_OTHER_TOOLS) await this.bring(join(this.home, path));
    await this.files.addFromHost(join(folders.state, "model.json"), RECENT_MODELS);
    await this.files.addFromHost(join(folders.state, "kv.json"), join(dirname(RECENT_MODELS), "kv.json"));
    await this.files.addFromHost(join(folders.cache, "models.json"), ".cache/opencode/models.json");
  }

  /** Stages the file that a variable names, and returns its host path. */
  async bringVariable(name: string): Promise<string> {
    const hostPath = resolve(this.env[name] ?? "");
    if (await this.bring(hostPath)) this.pathVariables[name] = this.containerPath(hostPath);
    return hostPath;
  }

  /** A path as a config file spells it, on the host. */
  resolve(path: string, folder: string): string {
    return resolve(folder, this.fillVariables(path).replace(/^~(?=\/|$)/, this.home));
  }

  fillVariables(text: string): string {
    return text.replace(/\{env:([^}]+)\}/g, (_, name: string) => this.env[name] ?? "");
  }

  private async readFolder(folder: string, configNames: readonly string[]): Promise<Layer[]> {
    const staged = this.stagedPath(folder);
    // Before the folder is held in memory, and so that the refusal names the file.
    for (const name of configNames) await peekAtConfig(join(folder, name));
    await this.bringFolder(folder, staged, (path) => NEVER_COPIED.test(path) || PACKAGE_FILES.test(path));
    const paths = [...this.files.keys()].filter((path) => isInside(staged, path)).map((path) => relative(staged, path));
    const textOf = (path: string): string => this.files.text(join(staged, path)) ?? "";
    // Installed packages are large, so they come along only for a plugin or tool that needs them.
    if (paths.some((path) => JAVASCRIPT.test(path) && importsOf(path, textOf(path)).some(isPackageName))) {
      this.needsPackages = true;
      await this.bringFolder(folder, staged, (path) => !PACKAGE_FILES.test(path.split("/")[0] ?? ""));
    }
    this.codeFiles.push(...paths.filter((path) => CODE_FILE.test(path)).map((path) => join(folder, path)));
    this.agentFiles.push(...paths.filter((path) => RULE_FILE.test(path)).map((path) => join(folder, path)));

    return [
      ...configNames.flatMap((name) => this.readDocument(join(folder, name))),
      ...paths
        .filter((path) => path.startsWith("agent") && AGENT_FILE.test(path))
        .map((path) => agentLayer(join(folder, path), path, textOf(path), true)),
    ];
  }

  private readDocument(hostPath: string): Layer[] {
    const stagedPath = this.stagedPath(hostPath);
    const text = this.files.text(stagedPath);
    if (text === undefined) return [];
    const layers = this.addDocument({ source: hostPath, text, folder: dirname(hostPath), stagedPath });
    // Nobody can tell which parts of a broken file are credentials.
    if (layers.length === 0) this.files.delete(stagedPath);
    return layers;
  }

  private addDocument(file: Pick<HostDocument, "source" | "text" | "folder" | "stagedPath">): Layer[] {
    const config = parseLayer(file.source, file.text, this.options.onBroken);
    if (!config) return [];
    const fill = (value: string): string =>
      this.fillVariables(value).replace(/\{file:([^}]+)\}/g, (_, path: string) => {
        const hostPath = this.resolve(path, file.folder);
        return existsSync(hostPath) ? readWhole(hostPath, FILE_LIMITS.toolConfig).toString().trim() : "";
      });
    const document = { ...file, config, values: spellModels(objectAt(mapTexts(config, fill))), isTrusted: true };
    this.documents.push(document);
    return [document];
  }
}
