// Settles which tool each candidate of an escalation runs on, before anything is made.

import type { App } from "../sandbox/app.ts";
import { loadTool } from "../sandbox/app.ts";
import { chooseOtherTool } from "../sandbox/change-tool.ts";
import { preflight } from "../sandbox/create.ts";
import { findSandbox } from "../sandbox/find.ts";
import type { SandboxTarget } from "../sandbox/open.ts";
import type { Candidate, RunRequest } from "./request.ts";

export interface PlannedRun {
  readonly target: SandboxTarget;
  readonly candidates: readonly Candidate[];
}

/** A candidate that names no tool gets the sandbox's own. */
export async function settleTools(
  app: App,
  target: SandboxTarget,
  request: Pick<RunRequest, "candidates" | "launch">,
): Promise<PlannedRun> {
  if (!request.candidates.some(({ toolName }) => toolName)) return { target, candidates: request.candidates };
  const own = target.kind === "new" ? target.spec.tool : (await findSandbox(app, target.id)).record.tool;
  const { home } = (await loadTool(app, own)).image;
  const candidates: Candidate[] = [];
  for (const candidate of request.candidates) {
    const tool = await chooseOtherTool(app, candidate.toolName ?? own.name, own, home);
    const launch = { ...request.launch, agent: candidate.agent, model: candidate.model };
    // The first is examined as it starts. A later one without a key must not be found out after the first has spent.
    if (target.kind === "new" && candidate.toolName && candidates.length > 0)
      await preflight({ ...target.spec, tool }, await loadTool(app, tool), launch);
    candidates.push({ ...candidate, tool });
  }
  const first = candidates[0]?.tool ?? own;
  return { candidates, target: target.kind === "new" ? { ...target, spec: { ...target.spec, tool: first } } : target };
}
