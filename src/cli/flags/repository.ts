import { existsSync, realpathSync } from "node:fs";
import { posix } from "node:path";
import { hasWork } from "../../sandbox/state/record.ts";
import type { Sandbox, SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";

export const REPOSITORY_FLAG = {
  type: "string",
  valueHint: "PATH|NAME",
  description: "Which of the sandbox's repositories, by path or mount name",
} as const;

/** The one that is named, or else the only one with work. Collect first. */
export function chooseRepository({ repositories, label }: Sandbox, name: string | undefined): SandboxRepository {
  const path = name !== undefined && existsSync(name) ? realpathSync(name) : "/";
  const withWork = repositories.filter(({ record }) => hasWork(record));
  const chosen =
    name === undefined
      ? withWork.length <= 1 && (withWork[0] ?? repositories[0])
      : (repositories.find(({ record }) => repositories.length > 1 && posix.basename(record.containerPath) === name) ??
        repositories
          .toSorted((a, b) => b.record.root.length - a.record.root.length)
          .find(({ record }) => isInside(record.root, path)));
  if (chosen) return chosen;
  const problem = name === undefined ? "has work in several repositories" : `has no repository ${name}`;
  throw new UsageError(
    `Sandbox ${label} ${problem}`,
    ...repositories.map(({ record }) => `--repository ${record.root}`),
  );
}
