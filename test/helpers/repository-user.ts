import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Major } from "../../scripts/environment/opencode.ts";
import { User, writeFiles } from "./user.ts";

/** What a user does with sandboxes, on any engine. */
export abstract class RepositoryUser extends User {
  readonly state = join(this.home, ".patchlab");

  protected constructor(major?: Major) {
    super(major);
    // No test wants a cache that fills behind its back, unless it says so.
    this.env.CI = "true";
  }

  abstract createCommand(...args: string[]): string[];

  writeHome(files: Parameters<typeof writeFiles>[1]) {
    writeFiles(this.home, files);
  }

  create(...args: string[]) {
    return this.run(this.createCommand(...args));
  }

  /** Runs a patchlab command that must succeed, and returns its trimmed output. */
  succeed(...args: string[]) {
    return this.must([this.binary, ...args]);
  }

  /** Makes a sandbox without starting the agent, and returns its id. */
  idle(...args: string[]) {
    return this.must(this.createCommand("--no-interactive", ...args));
  }

  /** The same with the shell as its tool. */
  plain(...args: string[]) {
    return this.idle("--tool", "shell", ...args);
  }

  /** Runs a shell script in the repository's only sandbox. */
  inside(script: string) {
    return this.succeed("exec", "--", "sh", "-ec", script);
  }

  async inspect(...id: string[]) {
    return JSON.parse(await this.succeed("inspect", ...id, "--json"));
  }

  archives() {
    const names = existsSync(this.state) ? readdirSync(this.state) : [];
    return names.filter((name) => /^[0-9a-f]{8}$/.test(name));
  }
}
