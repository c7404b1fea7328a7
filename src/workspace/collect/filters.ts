// The container has no filters, so the user's clean filters, such as git-crypt and LFS, run on the agent's files here.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { filtersIn } from "../git/attributes.ts";
import type { Git } from "../git/git.ts";
import { type GitPath, toText } from "../git/paths.ts";
import { type Entry, isRegularFile, listTree } from "../git/trees.ts";
import type { Scratch } from "../scratch.ts";
import type { Baseline } from "../snapshot/snapshot.ts";

/** A file that must not reach a ref as it is. */
export interface Unfiltered {
  readonly filter: string;
  /** Ends the sentence "your NAME filter". */
  readonly problem: string;
}

/** No fault of the file, which must not be refused for it. */
const FULL_DISK = /no space left|quota exceeded/i;
/** The filter finds itself where git would have run it. */
const ENTER_REPOSITORY = 'cd "$PATCHLAB_REPOSITORY" || exit; unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY\n';

/** The filters that the attributes of the user's commit name. */
export class CleanFilters {
  private readonly filterOf = new Map<GitPath, string | undefined>();
  private readonly failures = new Map<string, Unfiltered>();
  private usersFiles?: Promise<Map<string, Entry[]>>;
  private filtering?: Promise<Git>;

  constructor(
    private readonly scratch: Scratch,
    private readonly baseline: Pick<Baseline, "commit" | "filtered">,
    /** Earlier output, which a filter might not give twice. */
    private readonly cleaned: Record<string, string>,
  ) {}

  /** Looks many paths up at once, to spare `clean` a run of git for each. */
  async lookUp(entries: readonly Entry[]): Promise<void> {
    const files = entries.filter((entry) => isRegularFile(entry) && !this.filterOf.has(entry.path));
    const filters = await filtersIn(this.scratch.git, this.baseline.commit, files);
    for (const { path } of files) this.filterOf.set(path, filters.get(path));
  }

  /** The change as the host's git would have stored it. */
  async clean(change: Entry): Promise<Entry | Unfiltered> {
    if (!isRegularFile(change)) return change;
    if (!this.filterOf.has(change.path)) await this.lookUp([change]);
    const filter = this.filterOf.get(change.path);
    if (filter === undefined) return change;

    const key = `${change.oid} ${change.path}`;
    const outcome = this.cleaned[key] ?? this.failures.get(key) ?? (await this.run(filter, change));
    if (typeof outcome !== "string") {
      this.failures.set(key, outcome);
      return outcome;
    }
    this.cleaned[key] = outcome;
    return outcome === change.oid ? change : { ...change, oid: outcome };
  }

  private async run(filter: string, { oid, path }: Entry): Promise<string | Unfiltered> {
    if (await this.isOutputOf(filter, oid)) return oid;
    const { repository, git } = this.scratch;
    const setting = (key: string): Promise<string | undefined> => repository.setting(`filter.${filter}.${key}`);
    const kind = (await setting("process")) ? "process" : "clean";
    const command = await setting(kind);
    if (!command) {
      const onlySmudges = (await setting("smudge")) && (await setting("required")) === undefined;
      return onlySmudges ? oid : { filter, problem: "is not set up" };
    }

    this.filtering ??= this.makeFilteringRepository();
    // Unless a filter is required, git answers its failure with the unfiltered text.
    const filtering = (await this.filtering).with({ PATCHLAB_FILTER: ENTER_REPOSITORY + command }, [
      "filter.patchlab.required=true",
    ]);
    const hash = [`--config-env=filter.patchlab.${kind}=PATCHLAB_FILTER`, "hash-object", "-w", "--stdin"];
    let output = "";
    try {
      await git.pipe(["cat-file", "blob", oid], {}, async (input) => {
        output = await filtering.text([...hash, `--path=${toText(path)}`], { input });
      });
      return output;
    } catch (error) {
      if (!(error instanceof PatchlabError) || FULL_DISK.test(error.message)) throw error;
      return { filter, problem: `failed: ${error.message.split("\n")[1] ?? "it gave no reason"}` };
    }
  }

  /** The agent gets the user's files as they are stored, so one that it moves or copies has been filtered already. */
  private async isOutputOf(filter: string, oid: string): Promise<boolean> {
    if (this.baseline.filtered?.includes(`${filter} ${oid}`)) return true;
    this.usersFiles ??= listTree(this.scratch.git, this.baseline.commit).then((files) =>
      Map.groupBy(files, (file) => file.oid),
    );
    const same = (await this.usersFiles).get(oid) ?? [];
    await this.lookUp(same);
    return same.some(({ path }) => this.filterOf.get(path) === filter);
  }

  /** One in which every path has our filter. In the user's, git would follow whatever is checked out. */
  private async makeFilteringRepository(): Promise<Git> {
    const { git, folder, repository } = this.scratch;
    const root = join(folder, "filtering");
    const format = this.baseline.commit.length === 64 ? "sha256" : "sha1";
    await git.in(folder).text(["init", "--quiet", "--template=", `--object-format=${format}`, root]);
    await mkdir(join(root, ".git/info"), { recursive: true });
    await writeFile(join(root, ".git/info/attributes"), "* filter=patchlab -text -ident !working-tree-encoding\n");
    return git.in(root).with({ PATCHLAB_REPOSITORY: repository.root, GIT_ATTR_SOURCE: undefined });
  }
}

/** For `Baseline.filtered`: those of `files` that have a filter. */
export function asFiltered(
  files: readonly Pick<Entry, "oid" | "path">[],
  filterOf: ReadonlyMap<GitPath, string>,
): string[] {
  return files.flatMap(({ oid, path }) => (filterOf.has(path) ? `${filterOf.get(path)} ${oid}` : []));
}
