// What a sandbox's branches change, read on the host.
import { workRange } from "../../sandbox/state/record.ts";
import type { SandboxRepository } from "../../sandbox/state/sandbox.ts";

export interface ChangedFile {
  /** From the root of its repository. */
  readonly path: string;
  readonly change: "added" | "modified" | "deleted";
  /** Lines; null for a binary file. */
  readonly insertions: number | null;
  readonly deletions: number | null;
  /** A test or CI file that was there before, so the check may no longer mean what it did. */
  readonly altersChecks: boolean;
}

const TEST_OR_CI_PATHS = [
  /(^|\/)(tests?|specs?|e2e|testdata|__tests__|__snapshots__|__mocks__)\//i,
  /(^|[/._-])(tests?|specs?)([._-][^/]*)?\.(?!md$|txt$)\w+$/i,
  /[a-z0-9](Tests?|Spec)\.\w+$/,
  /(^|\/)(conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|phpunit\.xml[^/]*|\.mocharc[^/]*|\.rspec)$/,
  /(^|\/)(jest|vitest|playwright|cypress|karma)\.conf(ig)?\.\w+$/,
  /(^|\/)(\.github\/(workflows|actions)|\.?ci|\.circleci|\.buildkite|\.woodpecker)\//,
  /(^|\/)(Jenkinsfile|(\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines)\.ya?ml)$/,
];

export function isTestOrCi(path: string): boolean {
  return TEST_OR_CI_PATHS.some((pattern) => pattern.test(path));
}

/** A renamed file counts as deleted and added: moving a test aside is one way to switch it off. */
export async function changedFiles({ repository, record }: SandboxRepository, since?: string): Promise<ChangedFile[]> {
  const [baseline, tip] = workRange(record);
  const range = [since ?? baseline, tip];
  const list = (format: string): Promise<string> =>
    repository.git.text(["diff-tree", "-r", "-z", "--no-renames", format, ...range]);
  const [statuses, counts] = await Promise.all([list("--name-status"), list("--numstat")]);
  const letters = statuses.split("\0").filter((_, index) => index % 2 === 0);
  const lines = (count: string | undefined): number | null => (count === "-" ? null : Number(count));
  return [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)].map(([, insertions, deletions, path = ""], index) => {
    const change = letters[index] === "A" ? "added" : letters[index] === "D" ? "deleted" : "modified";
    const altersChecks = change !== "added" && isTestOrCi(path);
    return { path, change, insertions: lines(insertions), deletions: lines(deletions), altersChecks };
  });
}
