// What a sandbox's branches change, read on the host.

import { workRange } from "../../sandbox/state/record.ts";
import type { SandboxRepository } from "../../sandbox/state/sandbox.ts";
import type { DiffScope } from "../../workspace/file-diffs.ts";
import { listFileDiffs } from "../../workspace/file-diffs.ts";

export interface ChangedFile {
  /** From the root of its repository. */
  readonly path: string;
  readonly change: "added" | "modified" | "deleted";
  /** Lines; null for a binary file. */
  readonly insertions: number | null;
  readonly deletions: number | null;
  /** A test or CI file that was there before, so the check may no longer mean what it did. */
  readonly altersChecks: boolean;
  /** On an added file that git takes for a deleted one under a new name, with the lines that differ from that. */
  readonly renamed?: { readonly from: string; readonly insertions: number | null; readonly deletions: number | null };
}

const TEST_OR_CI_PATHS = [
  /(^|\/)(tests?|e2e|testdata|__tests__|__snapshots__|__mocks__)\//i,
  /((^|[/._-])tests?|[._-]specs?)([._-][^/]*)?\.(?!md$|txt$)\w+$/i,
  // Below `src` or `openspec`, a folder or a file that is just called "spec" holds a specification.
  /^((?!(src|openspec)\/)[^/]+\/)*specs?(\/|([._-][^/]*)?\.(?!md$|txt$)\w+$)/i,
  /[a-z0-9](Tests?|Spec)\.\w+$/,
  /(^|\/)(conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|phpunit\.xml[^/]*|\.mocharc[^/]*|\.rspec)$/,
  /(^|\/)(jest|vitest|playwright|cypress|karma)\.conf(ig)?\.\w+$/,
  /(^|\/)(\.github\/(workflows|actions)|\.?ci|\.circleci|\.buildkite|\.woodpecker)\//,
  /(^|\/)(Jenkinsfile|(\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines)\.ya?ml)$/,
];

export function isTestOrCi(path: string): boolean {
  return TEST_OR_CI_PATHS.some((pattern) => pattern.test(path));
}

/** A renamed file is listed as deleted and added: moving a test aside is one way to switch it off. */
export async function changedFiles({ repository, record }: SandboxRepository, since?: string): Promise<ChangedFile[]> {
  const [baseline, tip] = workRange(record);
  const scope: DiffScope = { git: repository.git, range: [since ?? baseline, tip], pathspecs: [] };
  const [files, paired] = await Promise.all([listFileDiffs(scope, "--no-renames"), listFileDiffs(scope)]);
  const renames = new Map(paired.filter(({ change }) => change === "renamed").map((file) => [file.path, file]));
  return files.map(({ path, change, insertions, deletions }) => {
    const rename = renames.get(path);
    return {
      path,
      change: change === "added" || change === "deleted" ? change : "modified",
      insertions,
      deletions,
      altersChecks: change !== "added" && isTestOrCi(path),
      renamed: rename && { from: rename.oldPath, insertions: rename.insertions, deletions: rename.deletions },
    };
  });
}

/** The lines of each file as git counts them: a renamed file is one file, and only what differs in it counts. */
export function lineCounts(
  files: readonly (ChangedFile & { readonly repository: string })[],
): Pick<ChangedFile, "insertions" | "deletions">[] {
  const oldNames = new Set(
    files.flatMap(({ repository, renamed }) => (renamed ? `${repository}\0${renamed.from}` : [])),
  );
  return files
    .filter(({ repository, path }) => !oldNames.has(`${repository}\0${path}`))
    .map((file) => file.renamed ?? file);
}
