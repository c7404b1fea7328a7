import { appendFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Environment, run } from "../../src/support/process.ts";
import { BINARY } from "../build.ts";
import { BASE_IMAGE } from "../environment/images.ts";
import { type Major, openCodeFolder } from "../environment/opencode.ts";
import { type ScriptedModel, scriptedConfig, startScriptedModel } from "../scripted-model.ts";
import type { Contender } from "./measure.ts";

/** A scratch home with OpenCode and a local model, in a repository with ten uncommitted edits. */
export class BenchUser implements AsyncDisposable {
  /** Calls one tool, then answers. */
  readonly model: ScriptedModel = startScriptedModel(({ toolResults }) =>
    toolResults.length === 0 ? { shell: "echo '// turn' >>Makefile" } : { text: "Done" },
  );
  readonly env: Environment;
  editedFiles: readonly string[] = [];
  toolImage = "";

  private constructor(
    readonly home: string,
    readonly cwd: string,
    major: Major,
  ) {
    this.env = {
      HOME: home,
      PWD: cwd,
      PATCHLAB_HOME: undefined,
      XDG_CONFIG_HOME: undefined,
      XDG_DATA_HOME: undefined,
      PATH: [dirname(BINARY), openCodeFolder(major), process.env.PATH].join(":"),
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      npm_config_offline: "true",
      // No fill of the cache may run beside a measurement.
      CI: "true",
    };
  }

  static async in(tree: string, major: Major = 1): Promise<BenchUser> {
    const user = new BenchUser(await mkdtemp(join(tmpdir(), "patchlab-bench-")), tree, major);
    const config = { ...scriptedConfig(user.model.url), permission: { bash: "allow" } };
    await Bun.write(join(user.home, ".config/opencode/opencode.json"), JSON.stringify(config));
    await user.run("git", "checkout", "--quiet", "--", ".");
    const sources = (await user.run("git", "ls-files", "*.c")).split("\n");
    user.editedFiles = sources.filter((_, index) => index % Math.ceil(sources.length / 10) === 0);
    for (const path of user.editedFiles) await appendFile(join(tree, path), "// edited\n");
    user.toolImage = await user.run(BINARY, "build-image", "--image", BASE_IMAGE);
    return user;
  }

  run(...argv: string[]): Promise<string> {
    return run(argv, { cwd: this.cwd, env: this.env });
  }

  createCommand(...flags: string[]): string[] {
    return [BINARY, "create", "--image", BASE_IMAGE, ...flags];
  }

  creating(...flags: string[]): Contender {
    return { work: () => this.run(...this.createCommand(...flags)), after: () => this.destroyAll() };
  }

  /** The least that any tool must pay for a container. */
  get floor(): Contender {
    return { work: () => this.run("docker", "run", "--rm", this.toolImage, "true") };
  }

  async warm(): Promise<void> {
    await this.run(BINARY, "warm", "--image", BASE_IMAGE);
  }

  async destroyAll(): Promise<void> {
    const sandboxes: { id: string }[] = JSON.parse(await this.run(BINARY, "list", "--json"));
    if (sandboxes.length > 0) await this.run(BINARY, "destroy", "--force", ...sandboxes.map(({ id }) => id));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.destroyAll();
    const images: { name: string; kind: string }[] = JSON.parse(await this.run(BINARY, "images", "--json"));
    for (const { name } of images.filter(({ kind }) => kind === "warm"))
      await this.run("docker", "rmi", "--force", name);
    this.model[Symbol.dispose]();
    await rm(this.home, { recursive: true, force: true });
  }
}
