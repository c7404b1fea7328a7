// The user's instructions, skills and scripts, and the paths that lead to them inside.

import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import type { JsonObject } from "../../opencode/config-splice.ts";
import { isInside, unlessMissing } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import type { Project } from "../../tools/tool.ts";
import type { Place } from "../shared/host-files.ts";
import { ELSEWHERE, HostFiles } from "../shared/host-files.ts";
import { Importer } from "../shared/importer.ts";
import { mapTexts, objectAt, textsIn } from "../shared/json.ts";
import type { AgentContext } from "./read-config.ts";
import { environmentOf } from "./read-config.ts";

const SHARED_SKILLS = ".agents/skills";
/** As in Codex's `model_instructions_file` and `model_catalog_json`. */
const FILE_SETTING = /_(file|json)$/;
/** In a command: a path from the root or the home folder, with no space in it. */
const SCRIPT = /(?<=^|[\s"'=])(?:~|\$HOME|\$\{HOME\})?\/[^\s"']+\.(?:[cm]?[jt]s|py|sh|rb)(?=$|[\s"';])/g;
/** How one file of instructions includes another. */
const INCLUDE = /(?<=(?:^|\s)@)[^\s@]+\.md\b/g;

export class UserFiles extends HostFiles {
  private readonly folder: string;

  constructor(
    private readonly context: AgentContext,
    private readonly project: Pick<Project, "hostRoot" | "containerRoot">,
  ) {
    const env = environmentOf(context);
    const home = homeFolder(env);
    const folder = context.agent.hostFolder(env);
    const places: Place[] = [
      [folder, context.agent.folder],
      [join(home, SHARED_SKILLS), SHARED_SKILLS],
    ];
    super(home, places, context.settings.copy_secret_files);
    this.folder = folder;
  }

  /** What an earlier session's delivery has left, and the host may no longer have. */
  replacedPaths(instructions: string): string[] {
    const { folder, copied } = this.context.agent;
    return [...[...copied, instructions].map((name) => join(folder, name)), SHARED_SKILLS, ELSEWHERE];
  }

  async bringOwn(instructions: string): Promise<void> {
    const { agent, settings } = this.context;
    if (!settings.copy_host_configuration) return;
    // Codex writes its own skills there.
    for (const hostPath of agent.copied.map((name) => join(this.folder, name)))
      await this.bringFolder(hostPath, this.stagedPath(hostPath), (child) => child === ".system");
    if (agent.sharesSkills) await this.bring(join(this.home, SHARED_SKILLS));
    await this.bringInstructions(join(this.folder, instructions));
  }

  /** Brings the files that settings name and the scripts that they run. Returns the values with their paths inside. */
  async relocate(values: JsonObject): Promise<JsonObject> {
    const importer = new Importer(this);
    const moves = new Map<string, string>();
    for (const written of [...textsIn(values)].flatMap(({ path, text }) => pathsIn(path.at(-1) ?? "", text))) {
      const hostPath = this.expand(written, this.folder);
      const inProject = this.projectPath(hostPath);
      if (inProject) moves.set(written, inProject);
      else if (await this.bringFile(hostPath)) {
        await importer.follow(hostPath);
        moves.set(written, this.containerPath(hostPath));
      }
    }
    const move = (text: string): string => moves.get(text) ?? text.replace(SCRIPT, (path) => moves.get(path) ?? path);
    return objectAt(mapTexts(values, move));
  }

  private async bringInstructions(hostPath: string): Promise<void> {
    const staged = this.stagedPath(hostPath);
    if (this.files.has(staged) || !(await this.bringFile(hostPath))) return;
    const included: string[] = [];
    const content = (this.files.text(staged) ?? "").replace(INCLUDE, (written) => {
      const target = this.expand(written, dirname(hostPath));
      if (!existsSync(target)) return written;
      const inProject = this.projectPath(target);
      if (!inProject) included.push(target);
      return inProject ?? this.containerPath(target);
    });
    this.files.set(staged, { content });
    for (const target of included) await this.bringInstructions(target);
  }

  private async bringFile(hostPath: string): Promise<boolean> {
    return (await unlessMissing(stat(hostPath)))?.isFile() === true && this.bringUnlessSecret(hostPath);
  }

  /** What the repository holds arrives by the snapshot, or not at all. */
  private projectPath(hostPath: string): string | undefined {
    const { hostRoot, containerRoot } = this.project;
    const isInProject = isInside(hostRoot, hostPath) && this.isElsewhere(hostPath);
    return isInProject ? join(containerRoot, relative(hostRoot, hostPath)) : undefined;
  }

  private expand(path: string, folder: string): string {
    return resolve(
      folder,
      path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => this.home),
    );
  }
}

function pathsIn(setting: string, text: string): string[] {
  if (FILE_SETTING.test(setting)) return [text];
  return setting === "command" || setting === "args" ? (text.match(SCRIPT) ?? []) : [];
}
