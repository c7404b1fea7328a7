import { dirname, join } from "node:path";
import { LOCAL_BINARY } from "../../scripts/build.ts";
import { LocalEngine } from "./local/engine.ts";
import { obey, type Script, ScriptedModels } from "./local/model.ts";
import { RepositoryUser } from "./repository-user.ts";

/** A user with a repository, the local engine and the scripted tool. Disposing ends their containers' processes. */
export class LocalUser extends RepositoryUser {
  override readonly binary = LOCAL_BINARY;
  readonly engine = new LocalEngine(join(this.root, "engine"));
  readonly model;

  private constructor(script: Script) {
    super();
    this.model = new ScriptedModels(script);
    Object.assign(this.env, {
      PATH: `${dirname(LOCAL_BINARY)}:${process.env.PATH}`,
      LOCAL_ENGINE: this.engine.folder,
      SCRIPTED_MODELS: this.model.url,
    });
  }

  static async start(script: Script = obey, files?: Record<string, string>) {
    const user = new LocalUser(script);
    await user.initRepository(files);
    return user;
  }

  createCommand(...args: string[]) {
    return [this.binary, "create", ...args];
  }

  /** Runs `create`, and adds the run's report to the result. */
  async createWithReport(...args: string[]) {
    const path = join(this.root, `report-${crypto.randomUUID()}.json`);
    return { ...(await this.create(...args, "--report", path)), report: JSON.parse(this.read(path)) };
  }

  containers() {
    return this.engine.containers();
  }

  /** Behind patchlab's back. */
  async removeContainers() {
    for (const container of this.containers()) await container.remove();
  }

  /** The process groups that are still at work in the containers, by the start of their mark. */
  processes(mark: string) {
    return this.containers().flatMap(({ groups }) => groups.living(mark));
  }

  async [Symbol.asyncDispose]() {
    await this.removeContainers();
    this.model[Symbol.dispose]();
    this[Symbol.dispose]();
  }
}
