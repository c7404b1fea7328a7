// Reads the user's OpenCode set-up on the host, and lays it out for the container.
import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, join, relative, resolve } from "node:path";
import { FileSet } from "../../support/file-set.ts";
import { isInside } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import type { Environment } from "../../support/process.ts";
import { parseConfig } from "../config-text.ts";
import { openCodeFolders } from "../paths.ts";
import { AGENT_FILE, agentLayer, CONFIG_NAMES, type Layer, mapTexts, objectAt } from "./layers.ts";
import { CONTAINER_HOME } from "./release.ts";

/** From the container's home. */
export const CONFIG_FOLDER = ".config/opencode";
export const RECENT_MODELS = ".local/state/opencode/model.json";
const ELSEWHERE = ".patchlab/host";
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
const PACKAGE_FILES = /^(node_modules|package\.json|package-lock\.json|bun\.lockb?)$/;

export class HostConfig {
  readonly files = new FileSet();
  readonly documents: HostDocument[] = [];
  /** The layers below and above the project's. */
  readonly lower: Layer[] = [];
  readonly upper: Layer[] = [];
  /** Variables that point at a staged file. */
  readonly pathVariables: Record<string, string> = {};
  readonly home: string;
  /** Whether one of the user's plugins or tools imports a package. */
  needsPackages = false;
  /** Host folders with a fixed place in the container's home. */
  private readonly places: readonly (readonly [string, string])[];

  constructor(readonly env: Environment) {
    this.home = homeFolder(env);
    this.places = [
      [openCodeFolders(env).config, CONFIG_FOLDER],
      ...[".opencode", ...SHARED_WITH_OTHER_TOOLS].map((path) => [join(this.home, path), path] as const),
    ];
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
      this.upper.push(this.addDocument("OPENCODE_CONFIG_CONTENT", OPENCODE_CONFIG_CONTENT, "."));
    if (OPENCODE_TUI_CONFIG) await this.bringVariable("OPENCODE_TUI_CONFIG");
    if (this.env.OPENCODE_MODELS_PATH) await this.bringVariable("OPENCODE_MODELS_PATH");

    for (const path of SHARED_WITH_OTHER_TOOLS) await this.bring(join(this.home, path));
    await this.files.addFromHost(join(folders.state, "model.json"), RECENT_MODELS);
    await this.files.addFromHost(join(folders.state, "kv.json"), join(dirname(RECENT_MODELS), "kv.json"));
    await this.files.addFromHost(join(folders.cache, "models.json"), ".cache/opencode/models.json");
  }

  /** Stages a host file or folder. Returns whether it exists. */
  async bring(hostPath: string): Promise<boolean> {
    const path = this.stagedPath(hostPath);
    return this.files.has(path) || this.files.addFromHost(hostPath, path, (child) => basename(child) === ".git");
  }

  /** Stages the file that a variable names, and returns its host path. */
  async bringVariable(name: string): Promise<string> {
    const hostPath = resolve(this.env[name] ?? "");
    if (await this.bring(hostPath)) this.pathVariables[name] = this.containerPath(hostPath);
    return hostPath;
  }

  containerPath(hostPath: string): string {
    return join(CONTAINER_HOME, this.stagedPath(hostPath));
  }

  stagedPath(hostPath: string): string {
    const place = this.places.find(([folder]) => isInside(folder, hostPath));
    return place ? join(place[1], relative(place[0], hostPath)) : join(ELSEWHERE, hostPath);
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
    await this.files.addFromHost(folder, staged, (path) => NEVER_COPIED.test(path) || PACKAGE_FILES.test(path));
    const paths = [...this.files.keys()].filter((path) => isInside(staged, path));
    if (paths.some((path) => importsPackage(path, this.files))) {
      this.needsPackages = true;
      await this.files.addFromHost(folder, staged, (path) => !PACKAGE_FILES.test(path.split("/")[0] ?? ""));
    }

    const layers = configNames.flatMap((name) => this.readDocument(join(folder, name)));
    for (const path of paths.map((full) => relative(staged, full)).filter((name) => name.startsWith("agent"))) {
      const text = this.files.text(join(staged, path)) ?? "";
      if (AGENT_FILE.test(path)) layers.push(agentLayer(join(folder, path), path, text, true));
    }
    return layers;
  }

  private readDocument(hostPath: string): Layer[] {
    const stagedPath = this.stagedPath(hostPath);
    const text = this.files.text(stagedPath);
    return text === undefined ? [] : [this.addDocument(hostPath, text, dirname(hostPath), stagedPath)];
  }

  private addDocument(source: string, text: string, folder: string, stagedPath?: string): HostDocument {
    const config = parseConfig({ path: source, text });
    const fill = (value: string): string =>
      this.fillVariables(value).replace(/\{file:([^}]+)\}/g, (_, path: string) => {
        const hostPath = this.resolve(path, folder);
        return existsSync(hostPath) ? readFileSync(hostPath, "utf8").trim() : "";
      });
    const document = {
      source,
      text,
      folder,
      stagedPath,
      config,
      values: objectAt(mapTexts(config, fill)),
      isTrusted: true,
    };
    this.documents.push(document);
    return document;
  }
}

/** Installed packages are large, so they come along only for a plugin or tool that needs them. */
function importsPackage(path: string, files: FileSet): boolean {
  if (!/\.[cm]?[jt]sx?$/.test(path)) return false;
  const imports = (files.text(path) ?? "").matchAll(
    /(\bimport\s+type\b[^"']*)?\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g,
  );
  return [...imports].some(
    ([, typeOnly, name = ""]) => !typeOnly && !/^([./]|bun(:|$))/.test(name) && !isBuiltin(name),
  );
}
