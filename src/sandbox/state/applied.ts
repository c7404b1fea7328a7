import { hasWork, type RepositoryRecord, type SandboxRecord } from "./record.ts";

/** Whether there is work, and patchlab has brought all of it out. The user may since have undone that. */
export function isApplied({ repositories }: SandboxRecord): boolean {
  const withWork = repositories.filter(hasWork);
  return withWork.length > 0 && withWork.every(isRepositoryApplied);
}

function isRepositoryApplied({ work, applications, handovers }: RepositoryRecord): boolean {
  return (
    applications.some(({ tip, outcome }) => tip === work.tip && outcome !== "conflicts") ||
    handovers.some(({ tip, isDone }) => tip === work.tip && isDone)
  );
}
