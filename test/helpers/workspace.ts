import { join } from "node:path";
import { fingerprintsOf } from "../../src/support/fingerprints.ts";
import { commandFailure, type RunOptions, type RunResult, start } from "../../src/support/process.ts";
import { Runner } from "../../src/support/runner.ts";
import type { Application } from "../../src/workspace/apply/applications.ts";
import type { ApplyMode } from "../../src/workspace/apply/commits.ts";
import { findWorkStatus, planApply, publishPlan } from "../../src/workspace/apply/plan.ts";
import { runTransaction } from "../../src/workspace/apply/transaction.ts";
import { adoptBranches, placeTip } from "../../src/workspace/branches.ts";
import { collect, noWork, uncheckedWork, type Work } from "../../src/workspace/collect/collect.ts";
import { BOUNDS, type Bounds } from "../../src/workspace/history/bounds.ts";
import { authoredBy, findSource, Repository } from "../../src/workspace/repository.ts";
import { moveCheckout } from "../../src/workspace/rounds/move.ts";
import { planUpdate } from "../../src/workspace/rounds/update.ts";
import type { Scope } from "../../src/workspace/scope.ts";
import { type Snapshot, takeSnapshot } from "../../src/workspace/snapshot/snapshot.ts";
import { sendCheckout } from "../../src/workspace/transfer.ts";
import type { User } from "./user.ts";

class LocalShell extends Runner {
  start(argv: readonly string[], options?: RunOptions) {
    return start(argv, options);
  }

  failure(argv: readonly string[], result: RunResult) {
    return commandFailure(argv, result);
  }
}

export const BRANCH = "patchlab/test";

/** The real way in and out, with a local folder where the container would be, for git's many edge cases. */
export class Workspace {
  readonly applications: Application[] = [];
  readonly refusedPatchPath: string;
  readonly copy;
  credentials: string[] = [];
  work: Work;

  private constructor(
    readonly user: User,
    readonly repository: Repository,
    readonly scope: Scope,
    public snapshot: Snapshot,
  ) {
    this.copy = { container: new LocalShell(), path: join(user.root, "inside") };
    this.refusedPatchPath = join(user.root, "refused.patch");
    this.work = noWork(snapshot.baseline, BRANCH);
  }

  static async open(user: User, path = ".", filter: Partial<Scope> = {}, bounds: Partial<Bounds> = {}) {
    const source = await findSource(join(user.project, path));
    const repository = new Repository(source.root, join(user.root, "store"));
    await repository.borrowObjectsFrom(join(source.gitFolder, "objects"));
    const scope = { sources: [source.folder], include: [], exclude: [], includeSecrets: false, ...filter };
    const snapshot = await takeSnapshot(repository, source.head, scope, { bounds: { ...BOUNDS, ...bounds } });
    const workspace = new Workspace(user, repository, scope, snapshot);
    const { baseline } = workspace.snapshot;
    await repository.publish(baseline.commit, [source.head]);
    await placeTip(repository.host, "test", baseline.commit, { isNew: true });
    await workspace.checkOut();
    return workspace;
  }

  checkOut() {
    const checkout = {
      baseline: this.snapshot.baseline,
      tip: this.work.innerTip,
      branch: BRANCH,
      folders: this.scope.sources,
    };
    return sendCheckout({ repository: this.repository, inside: this.copy, ...checkout });
  }

  inside(script: string) {
    return this.user.must(["sh", "-ec", script], { cwd: this.copy.path });
  }

  /** Runs a script as the agent, then collects as at the end of a session. */
  async session(script: string) {
    await this.inside(script);
    await this.collect({ commitsLeftovers: true });
    return this.work;
  }

  async collect(options = {}) {
    const { scope, refusedPatchPath, work: previous } = this;
    // As in a new command, which reads git's settings again.
    const repository = new Repository(this.repository.root, this.repository.store);
    const { baseline, withheld } = this.snapshot;
    const fingerprints = fingerprintsOf(this.credentials);
    const collection = { id: "test", baseline, scope, withheld, previous, fingerprints, refusedPatchPath };
    const { work, received } = await collect(repository, {
      ...collection,
      inside: this.copy,
      leftoverMessage: "Leftovers",
      ...options,
    });
    this.work = work;
    return received;
  }

  /** As `patchlab update` does, once the work is collected. */
  async update(bounds: Partial<Bounds> = {}) {
    const { scope, work, applications } = this;
    const { baseline, withheld } = this.snapshot;
    const repository = new Repository(this.repository.root, this.repository.store);
    const { head } = await findSource(repository.root);
    const request = { id: "test", baseline, scope, withheld, work, applications, head };
    const update = await planUpdate(repository, { ...request, bounds: { ...BOUNDS, ...bounds } });
    if (!update) return undefined;
    await repository.publish(update.baseline.commit, [head]);
    this.snapshot = { ...(update.snapshot ?? this.snapshot), baseline: update.baseline };
    this.work = uncheckedWork(update.snapshot ? noWork(update.baseline, BRANCH) : work, update.innerTip);
    if (update.snapshot) applications.length = 0;
    const checkout = { baseline: update.baseline, tip: update.innerTip, branch: BRANCH, folders: scope.sources };
    await moveCheckout(
      { repository, inside: this.copy, ...checkout },
      { tip: work.innerTip, baseline: baseline.innerCommit },
    );
    await adoptBranches(
      repository.host,
      "test",
      update.userCommits.map(({ branch }) => branch),
    );
    await this.collect();
    return update;
  }

  /** Commits on the sandbox's branch in a worktree, as a reviewer does. */
  async review(script: string) {
    const cwd = join(this.user.root, "review");
    await this.user.git("worktree", "add", "--quiet", cwd, this.work.branch);
    const env = authoredBy({ name: "Reviewer", email: "reviewer@example.com" });
    await this.user.must(["sh", "-ec", script], { cwd, env });
    await this.user.git("worktree", "remove", "--force", cwd);
  }

  /** What the branch changes, as lines such as `A new.txt`. */
  async changes() {
    const output = await this.user.git("diff", "--name-status", this.snapshot.baseline.commit, this.work.branch);
    return output
      .split("\n")
      .filter(Boolean)
      .map((line) => line.replaceAll("\t", " "));
  }

  async subjects() {
    return (
      await this.user.git("log", "--reverse", "--format=%s", `${this.snapshot.baseline.commit}..${BRANCH}`)
    ).split("\n");
  }

  async apply(mode: ApplyMode = "commits", only: string[] = []) {
    const plan = await planApply(
      this.repository,
      { ...this.agentWork(), only },
      { mode, signs: false, signsOff: false },
    );
    if (!plan) return undefined;
    const intent = await publishPlan(this.repository, "test", plan);
    this.applications.push(plan.application);
    await runTransaction((await findSource(this.user.project)).gitFolder, intent);
    return plan;
  }

  status() {
    return findWorkStatus(this.repository, this.agentWork());
  }

  async isUnapplied() {
    return (await this.status()) !== "applied";
  }

  private agentWork() {
    return { id: "test", baseline: this.snapshot.baseline.commit, tip: this.work.tip, applications: this.applications };
  }
}
