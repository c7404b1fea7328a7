import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import type { Major } from "../../scripts/environment/opencode.ts";
import {
  type ModelRequest,
  type Reply,
  type Script,
  scriptedConfig,
  startScriptedModel,
} from "../../scripts/scripted-model.ts";
import { RepositoryUser } from "./repository-user.ts";

/** A model that runs a prompt of the form `run: COMMAND` in the shell, and answers with the output. */
export function obey({ prompt, toolResults, model }: ModelRequest): Reply {
  const command = /^run: (.*)/ms.exec(prompt)?.[1];
  if (command && toolResults.length === 0) return { shell: command };
  return { text: command ? `Output: ${toolResults.join("")}` : `Answer from ${model}` };
}

/** A user with OpenCode, a scripted model on loopback and a repository. Disposing removes their containers. */
export class SandboxUser extends RepositoryUser {
  readonly model;
  /** Set by a test that fills the warm cache, to have its images removed. */
  madeImages = false;

  private constructor(major: Major, script: Script) {
    super(major);
    this.model = startScriptedModel(script);
    this.env.OPENCODE_DISABLE_MODELS_FETCH = "1";
    this.configure({});
  }

  static async start(major: Major, script: Script = obey, files?: Record<string, string>) {
    const user = new SandboxUser(major, script);
    await user.initRepository(files);
    return user;
  }

  /** Writes the global OpenCode config: the scripted provider, and `extra`. */
  configure(extra: object) {
    this.writeHome({
      ".config/opencode/opencode.json": { ...scriptedConfig(this.model.url, ["main", "other"]), ...extra },
    });
  }

  createCommand(...args: string[]) {
    return [BINARY, "create", "--image", BASE_IMAGE, ...args];
  }

  async containers() {
    const filter = `label=patchlab.state=${this.state}`;
    return (await this.must(["docker", "ps", "--all", "--quiet", "--filter", filter], { cwd: "/" }))
      .split("\n")
      .filter(Boolean);
  }

  /** A base that no earlier run has built on. It goes with this user, and so do the images built on it. */
  async freshBase(from: string, instructions = "", context = "") {
    const name = `patchlab-test-fresh:${crypto.randomUUID()}`;
    const input = `FROM ${from}\n${instructions}\nLABEL patchlab.test=${JSON.stringify(this.root)}`;
    await this.must(["docker", "build", "--tag", name, ...(context ? ["--file", "-", context] : ["-"])], { input });
    this.madeImages = true;
    return name;
  }

  async [Symbol.asyncDispose]() {
    const containers = await this.containers();
    if (containers.length > 0) await this.run(["docker", "rm", "--force", ...containers], { cwd: "/" });
    for (const labels of this.madeImages
      ? [[`patchlab.state=${this.state}`, "patchlab.kind=warm"], [`patchlab.test=${this.root}`]]
      : []) {
      const filters = labels.map((label) => `--filter=label=${label}`);
      const images = await this.must(["docker", "images", "--quiet", ...filters]);
      if (images) await this.run(["docker", "rmi", "--force", ...new Set(images.split("\n"))]);
    }
    this.model[Symbol.dispose]();
    this[Symbol.dispose]();
  }
}

export function isAlive(pid: number) {
  const { stdout } = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)]);
  return /^\s*[^Z\s]/.test(stdout.toString());
}
