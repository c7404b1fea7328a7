// From tasks as the user wrote them to runs, with their tools settled.

import type { App } from "../../sandbox/app.ts";
import { loadTool } from "../../sandbox/app.ts";
import type { SandboxSpec } from "../../sandbox/spec/spec.ts";
import { settleTools } from "../candidate-tools.ts";
import type { Candidate } from "../request.ts";
import type { NamedTask, Standing } from "./carry-on.ts";
import type { BatchTask } from "./task.ts";
import type { ToolSpecs } from "./tool-specs.ts";

/** Holds a list's line in the sandbox, so that a script or a check can use it without its becoming code. */
export const ITEM_VARIABLE = "PATCHLAB_ITEM";

interface Tools {
  readonly spec: SandboxSpec;
  readonly candidates: readonly Candidate[];
  /** None of them runs its prompt as a script. */
  readonly takeProse: boolean;
}

export async function planTasks(app: App, specs: ToolSpecs, standings: readonly Standing[]): Promise<BatchTask[]> {
  const settled = new Map<string, Promise<Tools>>();
  const tasks: BatchTask[] = [];
  for (const { task, sandbox } of standings) {
    const { name, item, request } = task;
    const key = JSON.stringify([task.tool, request.candidates]);
    const { spec, candidates, takeProse } = await settled.getOrInsertComputed(key, () => settle(app, specs, task));
    const variables = item === undefined ? spec.variables : { ...spec.variables, [ITEM_VARIABLE]: item };
    const prompt =
      item === undefined
        ? request.prompt
        : request.prompt.replaceAll("{}", () => (takeProse ? item : `"$${ITEM_VARIABLE}"`));
    tasks.push({
      label: name,
      id: sandbox?.id,
      spec: { ...spec, name, variables },
      request: { ...request, prompt, candidates },
    });
  }
  return tasks;
}

async function settle(app: App, specs: ToolSpecs, { tool, request }: NamedTask): Promise<Tools> {
  const usual = await specs.of(tool);
  const planned = await settleTools(app, { kind: "new", spec: usual }, request);
  const spec = planned.target.kind === "new" ? planned.target.spec : usual;
  // Each names its tool, so that a sandbox that has escalated to another begins again with the first.
  const candidates = planned.candidates.map((candidate) => ({ tool: spec.tool, ...candidate }));
  const tools = await Promise.all(candidates.map((candidate) => loadTool(app, candidate.tool)));
  return { spec, candidates, takeProse: tools.every(({ capabilities }) => capabilities.takesProse) };
}
