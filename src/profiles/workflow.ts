// The texts of the SDD workflow: the files that all profiles share, and each orchestrator's prompt.
import { joinVariant, type ModelChoice } from "../opencode/model-choice.ts";
import type { OwnedFiles } from "../opencode/owned-files.ts";
import { readAssets } from "../support/embed.macro.ts" with { type: "macro" };
import { agentName, PHASES, type Phase } from "./names.ts";

const ASSETS: Readonly<Record<string, string>> = readAssets("src/assets/sdd", "**/*.md");

const GENERATED_PART = "sdd-orchestrator";

export const PHASE_DESCRIPTIONS: Readonly<Record<Phase, string>> = {
  init: "Record the project's stack and checks in openspec/",
  explore: "Study the code and compare ways to make a change",
  propose: "State a change's purpose and scope",
  spec: "Write a change's requirements and scenarios",
  design: "Decide how a change will be built",
  tasks: "Split a change into a checklist",
  apply: "Carry out a change's tasks",
  verify: "Check the code against a change's specs",
  archive: "Fold a finished change into the main specs",
  onboard: "Teach the workflow on one small real change",
};

export function promptPath(phase: Phase): string {
  return `prompts/sdd/sdd-${phase}.md`;
}

export function workflowFiles(folder: string): OwnedFiles {
  const prompts = PHASES.map((phase) => [
    promptPath(phase),
    `${asset(`phases/${phase}.md`)}\n${asset("every-phase.md")}`,
  ]);
  const commands = Object.entries(ASSETS)
    .filter(([name]) => name.startsWith("commands/"))
    .map(([name, text]) => [name, `${text}\n${asset("every-command.md")}`]);
  return { owner: "sdd", folder, files: Object.fromEntries([...prompts, ...commands]) };
}

/** Names each sub-agent, because OpenCode 2 does not tell a model about hidden ones. */
export function orchestratorPrompt(profile: string, modelOf: (phase: Phase) => ModelChoice | undefined): string {
  const rows = PHASES.map((phase) => {
    const model = modelOf(phase);
    return `| ${phase} | ${agentName(profile, phase)} | ${model ? joinVariant(model) : "same as yours"} |`;
  });
  const table = marked("sdd-model-assignments", ["| Phase | Agent | Model |", "|---|---|---|", ...rows].join("\n"));
  return marked(
    GENERATED_PART,
    asset("orchestrator.md").replace("{{agents}}", () => table),
  );
}

/** Puts `generated` in the place of the part that we wrote earlier. `undefined` when there is no such part. */
export function replaceGeneratedPart(prompt: string, generated: string): string | undefined {
  const [opening, closing] = markers(GENERATED_PART);
  const start = prompt.indexOf(opening);
  const end = prompt.indexOf(closing, start);
  return start < 0 || end < 0 ? undefined : prompt.slice(0, start) + generated + prompt.slice(end + closing.length);
}

function marked(part: string, text: string): string {
  const [opening, closing] = markers(part);
  return `${opening}\n${text.trimEnd()}\n${closing}`;
}

function markers(part: string): [opening: string, closing: string] {
  return [`<!-- patchlab:${part} -->`, `<!-- /patchlab:${part} -->`];
}

function asset(name: string): string {
  const text = ASSETS[name];
  if (text === undefined) throw new Error(`The workflow has no ${name}`);
  return text;
}
