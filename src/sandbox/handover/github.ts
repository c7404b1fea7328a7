// GitHub, through `gh`, which knows the user's login, their host, and the repository that pull requests go to.

import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseValue } from "../../support/json.ts";
import { type RunResult, tryRun } from "../../support/process.ts";
import type { Parsed } from "../../support/schemas.ts";
import { lastLines } from "../../support/text.ts";

const NEEDS_LOGIN = 4;
const ENVIRONMENT = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  // These would put colours in its JSON.
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  // Set when patchlab is started by a hook or an alias of some repository.
  GIT_DIR: undefined,
};

const BaseRepository = v.object({
  nameWithOwner: v.string(),
  url: v.pipe(v.string(), v.url()),
  defaultBranchRef: v.object({ name: v.string() }),
  viewerPermission: v.nullish(v.string()),
});

const Named = v.object({ full_name: v.string() });
const Fork = v.object({ ...Named.entries, parent: v.nullish(Named), source: v.nullish(Named) });

const PullRequest = v.object({
  number: v.number(),
  html_url: v.string(),
  state: v.string(),
  merged_at: v.nullish(v.string()),
  body: v.nullish(v.string(), ""),
  base: v.object({ ref: v.string() }),
});
export type PullRequest = Parsed<typeof PullRequest>;

export interface NewPullRequest {
  /** `OWNER:BRANCH`. */
  readonly head: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
  readonly draft: boolean;
}

export function requireGh(): void {
  if (Bun.which("gh")) return;
  throw new PatchlabError("A pull request needs gh, GitHub's command-line tool, which is not on PATH", {
    hints: ["Install it, or make a branch to push yourself with: patchlab apply --branch NAME"],
  });
}

export class GitHubRepository {
  private constructor(
    private readonly folder: string,
    private readonly base: Parsed<typeof BaseRepository>,
  ) {}

  /** The one that `gh pr create` would choose in `folder`. */
  static async of(folder: string): Promise<GitHubRepository> {
    const query = ["repo", "view", "--json", Object.keys(BaseRepository.entries).join(",")];
    return new GitHubRepository(folder, answerOf(BaseRepository, await gh(folder, query), "find the repository"));
  }

  /** `OWNER/NAME`. */
  get name(): string {
    return this.base.nameWithOwner;
  }

  get defaultBranch(): string {
    return this.base.defaultBranchRef.name;
  }

  /** An app's token, as in GitHub Actions, is given no role, and may push. */
  get isReadOnly(): boolean {
    return ["READ", "TRIAGE"].includes(this.base.viewerPermission ?? "");
  }

  /** Today's name of the repository `name`, if that is a fork of this one. */
  async findFork(name: string): Promise<string | undefined> {
    const result = await this.api("GET", `repos/${name}`);
    if (result.stderr.includes("HTTP 404")) return undefined;
    const { full_name, parent, source } = answerOf(Fork, result, `look at ${name}`);
    return [parent?.full_name, source?.full_name].includes(this.name) ? full_name : undefined;
  }

  /** The open one from `head`, or else the latest. */
  async findPullRequest(head: string): Promise<PullRequest | undefined> {
    const result = await this.api("GET", `repos/${this.name}/pulls?${new URLSearchParams({ head, state: "all" })}`);
    const found = answerOf(v.array(PullRequest), result, "list the pull requests");
    return found.find(({ state }) => state === "open") ?? found[0];
  }

  async openPullRequest(fields: NewPullRequest): Promise<PullRequest> {
    return answerOf(PullRequest, await this.api("POST", `repos/${this.name}/pulls`, fields), "open the pull request");
  }

  async setBody({ number }: PullRequest, body: string): Promise<PullRequest> {
    const result = await this.api("PATCH", `repos/${this.name}/pulls/${number}`, { body });
    return answerOf(PullRequest, result, "update the pull request");
  }

  private api(method: string, path: string, fields?: object): Promise<RunResult> {
    const args = ["api", `--hostname=${new URL(this.base.url).host}`, `--method=${method}`, path];
    return gh(this.folder, fields ? [...args, "--input=-"] : args, fields && JSON.stringify(fields));
  }
}

function gh(cwd: string, args: readonly string[], input?: string): Promise<RunResult> {
  return tryRun(["gh", ...args], { cwd, env: ENVIRONMENT, input });
}

function answerOf<T>(schema: v.GenericSchema<unknown, T>, result: RunResult, aim: string): T {
  const { exitCode, stdout, stderr } = result;
  if (exitCode === 0) return parseValue(schema, JSON.parse(stdout.toString()), "gh's answer");
  if (exitCode === NEEDS_LOGIN || stderr.includes("HTTP 401"))
    throw new PatchlabError("gh is not signed in", { hints: ["Sign in with: gh auth login. In CI, set GH_TOKEN"] });
  // gh names only the kind of a refusal, and prints GitHub's reasons as the answer.
  throw new PatchlabError(`gh could not ${aim}\n${lastLines(`${stderr}${stdout}`, 5)}`);
}
