import { existsSync, realpathSync } from "node:fs";
import { posix } from "node:path";
import type { Sandbox, SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";

export const REPOSITORY_FLAG = {
  type: "string",
  valueHint: "PATH|NAME",
  description: "Which of the sandbox's repositories, by path or mount name",
} as const;

/** The one that is named, or else the only one with work. Collect first. */
export function chooseRepository({ members, id }: Sandbox, name: string | undefined): SandboxRepository {
  const path = name !== undefined && existsSync(name) ? realpathSync(name) : "/";
  const withWork = members.filter(({ record }) => record.work.tip !== record.baseline.commit);
  const chosen =
    name === undefined
      ? withWork.length <= 1 && (withWork[0] ?? members[0])
      : (members.find(({ record }) => members.length > 1 && posix.basename(record.containerPath) === name) ??
        members
          .toSorted((a, b) => b.record.root.length - a.record.root.length)
          .find(({ record }) => isInside(record.root, path)));
  if (chosen) return chosen;
  const problem = name === undefined ? "has work in several repositories" : `has no repository ${name}`;
  throw new UsageError(`Sandbox ${id} ${problem}`, ...members.map(({ record }) => `--repository ${record.root}`));
}
