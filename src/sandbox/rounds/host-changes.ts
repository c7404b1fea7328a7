import { nameList } from "../../support/text.ts";
import { listBranches } from "../../workspace/branches.ts";
import { changesMissingFromSandbox } from "../../workspace/snapshot/snapshot.ts";
import { workRange } from "../state/record.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";

export async function warnOfHostChanges(
  { id, label, events }: Sandbox,
  { repository, record }: SandboxRepository,
): Promise<void> {
  const known = [...workRange(record), ...record.applications.map(({ tip }) => tip)];
  const [changed, branches] = await Promise.all([
    changesMissingFromSandbox(repository, record.scope, known),
    listBranches(repository.host, id),
  ]);
  const remedy = `Bring them in between sessions with: patchlab update ${label}`;
  if (changed.length > 0)
    events.warn(`${record.root} has changes that the sandbox lacks: ${nameList(changed)}`, remedy);
  for (const { name } of branches.filter(({ holdsUserCommits }) => holdsUserCommits))
    events.warn(`${name} has commits of yours that the sandbox lacks`, remedy);
}
