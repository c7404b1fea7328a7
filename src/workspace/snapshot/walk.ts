import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../support/files.ts";
import { type GitPath, quotePath, toText } from "../git/paths.ts";
import { type Entry, listTree, removalOf, SUBMODULE } from "../git/trees.ts";
import type { Repository } from "../repository.ts";
import {
  fixtureRule,
  holdsLogin,
  isSecretFile,
  judgeBy,
  MAY_HOLD_LOGIN,
  type Scope,
  type Visibility,
} from "../scope.ts";
import { type LocalChange, localChanges, treeWith } from "../working-tree.ts";

/** What is left out of a sandbox, and why. */
export type Omission =
  | "tracked secret"
  | "untracked secret"
  /** A glob of fixtures matches it, but git has no commit of it. */
  | "untracked fixture"
  /** The committed version goes in. */
  | "edit of a fixture"
  /** A submodule that is not checked out, or an untracked repository. */
  | "repository"
  /** A partial clone lacks its content. */
  | "not downloaded"
  /** Its pointer goes in. */
  | "LFS content";

/** Goes through a repository and its submodules, noting what it leaves out. */
export class Walk {
  readonly judge: (path: GitPath) => Visibility;
  readonly omissions = new Map<GitPath, Omission>();
  private readonly vouchedBy: ReturnType<typeof fixtureRule>;

  constructor(
    private readonly repository: Repository,
    private readonly scope: Scope,
    private readonly keepsEdit: (path: GitPath) => boolean = () => true,
  ) {
    this.judge = judgeBy(scope);
    this.vouchedBy = fixtureRule(scope);
  }

  /** The working state of the repository at `prefix`. Hidden files keep their committed version. */
  async capture(prefix: GitPath, head: string): Promise<{ tree: string; isDirty: boolean }> {
    const git = this.repository.git.in(join(this.repository.root, toText(prefix)));
    const [changes, headTree] = await Promise.all([
      localChanges(git, prefix ? [] : [...this.scope.sources, ...(this.scope.rules ?? [])]),
      git.treeOf(head),
    ]);
    const admitted = (await this.divide(changes, prefix)).admitted.filter(({ path }) => this.keepsEdit(prefix + path));
    for (const { kind, path } of admitted)
      if (kind === "nested repository") this.omissions.set(prefix + path, "repository");
    const tree = admitted.length > 0 ? await treeWith(git, head, admitted) : headTree;
    return { tree, isDirty: tree !== headTree };
  }

  async divide<T extends Entry | LocalChange>(
    items: readonly T[],
    prefix = "",
    missing: ReadonlySet<string> = new Set(),
  ): Promise<{ admitted: T[]; hidden: T[] }> {
    const isMissing = (item: T): boolean => missing.size > 0 && "oid" in item && missing.has(item.oid);
    const isPlain = (item: T): boolean =>
      this.judge(prefix + item.path) === "admitted" && !this.mayBeSecret(prefix + item.path) && !isMissing(item);
    const hidden = new Set<T>();
    // Nearly all files are plain, and a loop that can wait is several times slower.
    for (const item of items.filter((one) => !isPlain(one))) {
      const path = prefix + item.path;
      const isInScope = ["admitted", "secret"].includes(this.judge(path));
      const omission = isInScope && (isMissing(item) ? "not downloaded" : await this.secrecyOf(path, item));
      if (omission) this.omissions.set(path, omission);
      if (omission || !isInScope) hidden.add(item);
    }
    return { admitted: items.filter((item) => !hidden.has(item)), hidden: [...hidden] };
  }

  /** The edits that replace each checked-out submodule among `entries` with its files. */
  async expandSubmodules(entries: readonly Entry[]): Promise<Entry[]> {
    const edits: Entry[][] = [];
    for (const submodule of entries.filter(({ mode }) => mode === SUBMODULE)) {
      const folder = join(this.repository.root, toText(submodule.path));
      if (!existsSync(join(folder, ".git"))) {
        this.omissions.set(submodule.path, "repository");
        continue;
      }
      const query = ["rev-parse", "--path-format=absolute", "--git-path", "objects"];
      await this.repository.borrowObjectsFrom(await this.repository.host.in(folder).text(query));
      const { tree } = await this.capture(`${submodule.path}/`, "HEAD");
      const listed = await listTree(this.repository.git, tree);
      const { admitted } = await this.divide(
        listed.map((file) => ({ ...file, path: `${submodule.path}/${file.path}` })),
      );
      const files = admitted.filter(({ mode }) => mode !== SUBMODULE);
      edits.push([removalOf(submodule)], files, await this.expandSubmodules(admitted));
    }
    return edits.flat();
  }

  /** The ids that git would give the secret files that it has no commit of. One may be a committed file, renamed. */
  async hashUncommittedSecrets(): Promise<string[]> {
    const { root, git } = this.repository;
    const isFile = (path: GitPath): boolean =>
      !!lstatSync(join(root, toText(path)), { throwIfNoEntry: false })?.isFile();
    const paths = [...this.omissions].flatMap(([path, kind]) =>
      kind.startsWith("untracked") && isFile(path) ? path : [],
    );
    if (paths.length === 0) return [];
    const input = paths.map((path) => `${quotePath(path)}\n`).join("");
    // A key may belong to another user, and be unreadable.
    const { stdout } = await git.attempt(["hash-object", "--no-filters", "--stdin-paths"], { input });
    return stdout.toString().split("\n").filter(Boolean);
  }

  private mayBeSecret(path: GitPath): boolean {
    if (this.scope.includeSecrets) return false;
    return MAY_HOLD_LOGIN.test(path) || (this.vouchedBy(toText(path)) !== undefined && isSecretFile(path));
  }

  private async secrecyOf(path: GitPath, item: Entry | LocalChange): Promise<Omission | undefined> {
    const kind = "kind" in item ? item.kind : "committed";
    const vouchedBy = this.vouchedBy(toText(path));
    if (vouchedBy && (kind === "committed" || kind === "removed")) return undefined;
    if (vouchedBy === "user" && (kind === "edited" || kind === "added")) return undefined;
    if (!isSecretFile(path) && !(await this.holdsLogin(path, "oid" in item ? item.oid : undefined))) return undefined;
    if (vouchedBy) return kind === "edited" ? "edit of a fixture" : "untracked fixture";
    return kind === "committed" ? "tracked secret" : "untracked secret";
  }

  /** In the working tree, or in the version that would be sent. */
  private async holdsLogin(path: GitPath, oid: string | undefined): Promise<boolean> {
    const { root, git } = this.repository;
    const texts = await Promise.all([readText(join(root, toText(path))), oid && git.text(["cat-file", "-p", oid])]);
    return texts.some((text) => holdsLogin(text ?? ""));
  }
}
