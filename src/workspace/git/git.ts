import { rm } from "node:fs/promises";
import {
  type Child,
  commandFailure,
  type Environment,
  type RunOptions,
  type RunResult,
  start,
} from "../../support/process.ts";
import { Runner } from "../../support/runner.ts";
import { temporaryPath } from "../../support/temporary.ts";

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.safecrlf=false",
  "gc.auto=0",
  "i18n.commitEncoding=UTF-8",
  "i18n.logOutputEncoding=UTF-8",
  "submodule.recurse=false",
  "maintenance.auto=false",
];

const BASE_ENVIRONMENT: Environment = {
  // Set when patchlab is started by a hook or an alias of some repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_COMMON_DIR: undefined,
  // These change what our pathspecs and patches mean.
  GIT_LITERAL_PATHSPECS: undefined,
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  GIT_DIFF_OPTS: undefined,
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_REPLACE_OBJECTS: "1",
  LC_ALL: "C",
};

/** git in one folder of the host. It runs no hooks, and refreshes no index on its own. */
export class Git extends Runner {
  constructor(
    readonly folder: string,
    private readonly env: Environment = {},
    private readonly settings: readonly string[] = SETTINGS,
  ) {
    super();
  }

  with(env: Environment, settings: readonly string[] = []): Git {
    return new Git(this.folder, { ...this.env, ...env }, [...this.settings, ...settings]);
  }

  /** The same settings in another folder. */
  in(folder: string): Git {
    return new Git(folder, this.env, this.settings);
  }

  /** Runs `use` with a scratch index that starts out as `tree`, or empty. */
  async withIndex<T>(tree: string | undefined, use: (git: Git) => Promise<T>): Promise<T> {
    const index = temporaryPath(this.env.TMPDIR);
    const settings = [...this.settings, "core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"];
    const git = new Git(this.folder, { ...this.env, GIT_INDEX_FILE: index }, settings);
    try {
      if (tree) await git.text(["read-tree", tree]);
      return await use(git);
    } finally {
      await rm(index, { force: true });
    }
  }

  isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return this.succeeds(["merge-base", "--is-ancestor", ancestor, commit]);
  }

  treeOf(commit: string): Promise<string> {
    return this.text(["rev-parse", `${commit}^{tree}`]);
  }

  commitTree(tree: string, parents: readonly string[], message: string | Uint8Array): Promise<string> {
    const parentFlags = parents.flatMap((parent) => ["-p", parent]);
    return this.text(["commit-tree", "--no-gpg-sign", ...parentFlags, tree], { input: message });
  }

  start(args: readonly string[], options: RunOptions = {}): Child {
    const argv = ["git", "-C", this.folder, ...this.settings.flatMap((setting) => ["-c", setting]), ...args];
    return start(argv, { detached: true, ...options, env: { ...BASE_ENVIRONMENT, ...this.env, ...options.env } });
  }

  failure(args: readonly string[], result: RunResult): Error {
    return commandFailure(["git", ...args], result);
  }
}
