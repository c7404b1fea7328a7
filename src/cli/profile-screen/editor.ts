// The steps that create or edit one profile. They only collect answers: the caller saves.

import { confirm, note, text } from "@clack/prompts";
import type { ConfigFile } from "../../opencode/config-file.ts";
import type { ModelCatalogue } from "../../opencode/model-catalogue.ts";
import type { ModelChoice } from "../../opencode/model-choice.ts";
import type { RoleModels } from "../../profiles/assignments.ts";
import { PHASES, problemWithName, ROLES, type Role } from "../../profiles/names.ts";
import { clashOfNewProfile, type Profile, profileNames } from "../../profiles/profiles.ts";
import { describeModel } from "../output/profiles.ts";
import { chooseFrom } from "./menu.ts";
import { pickModel } from "./model-picker.ts";
import { fitTable } from "./table.ts";
import { ask, clearScreen, output } from "./terminal.ts";

export type CatalogueSource = () => Promise<ModelCatalogue>;

/** The box that clack draws around a note. */
const NOTE_MARGIN = 7;

type Step = Role | "all phases" | "save";

export async function askNewName(files: readonly ConfigFile[]): Promise<string | undefined> {
  const normalise = (typed = ""): string => typed.trim().toLowerCase();
  const validate = (typed: string | undefined): string | undefined => {
    const name = normalise(typed);
    const problem = problemWithName(name);
    if (problem) return problem;
    return profileNames(files).includes(name) ? `"${name}" exists already` : clashOfNewProfile(files, name);
  };
  const answer = await ask(
    text({ message: "Name of the new profile", placeholder: "such as cheap", validate, output }),
  );
  return answer && normalise(answer);
}

/** Resolves to the roles that the user changed, once they have confirmed. A new profile starts at its orchestrator. */
export async function editModels(
  profile: Profile,
  isNew: boolean,
  catalogue: CatalogueSource,
): Promise<RoleModels | undefined> {
  const changed: Partial<Record<Role, ModelChoice | null>> = {};
  const modelOf = (role: Role): ModelChoice | null | undefined =>
    role in changed ? changed[role] : profile.agents[role].model;
  const row = (role: Role): string[] => [labelOf(role), describeModel(role, modelOf(role))];
  const assign = async (subject: string, roles: readonly [Role, ...Role[]]): Promise<boolean> => {
    const choice = await pickModel(await catalogue(), subject, modelOf(roles[0]) ?? modelOf("orchestrator"));
    if (choice !== undefined) for (const role of roles) changed[role] = choice;
    return choice !== undefined;
  };

  if (isNew && !(await assign("the orchestrator", ["orchestrator"]))) return undefined;
  const hasEdits = (): boolean =>
    ROLES.some((role) => describeModel(role, modelOf(role)) !== describeModel(role, profile.agents[role].model));
  let step: Step = isNew ? "all phases" : "orchestrator";
  for (;;) {
    const chosen: Step | undefined = await chooseStep(profile.name, row, step);
    step = chosen ?? step;
    if (!chosen) {
      if (!(isNew || hasEdits()) || (await confirmDiscard(profile.name))) return undefined;
    } else if (step === "save") {
      if (await confirmSummary(profile.name, ROLES.map(row))) return changed;
    } else if (step === "all phases") {
      if (await assign("all phases", PHASES)) step = "save";
    } else {
      await assign(step === "orchestrator" ? "the orchestrator" : labelOf(step), [step]);
    }
  }
}

async function chooseStep(name: string, row: (role: Role) => string[], initial: Step): Promise<Step | undefined> {
  clearScreen();
  const choice = await chooseFrom<Step>({
    title: `Models of ${name}`,
    rows: [
      { value: "orchestrator", cells: row("orchestrator") },
      { value: "all phases", cells: ["Set all phases"] },
      ...PHASES.map((phase) => ({ value: phase, cells: row(phase) })),
      { value: "save", cells: ["Review and save"] },
    ],
    initial,
    keys: ["s"],
    help: "Enter change · s review and save · Esc back",
  });
  return choice?.key ? "save" : choice?.value;
}

function confirmSummary(name: string, rows: readonly string[][]): Promise<boolean | undefined> {
  note(fitTable(rows, NOTE_MARGIN), `Profile ${name}`, { output });
  return ask(confirm({ message: `Save ${name} and sync?`, output }));
}

function confirmDiscard(name: string): Promise<boolean | undefined> {
  return ask(confirm({ message: `Discard your changes to ${name}?`, initialValue: false, output }));
}

function labelOf(role: Role): string {
  return role === "orchestrator" ? "Orchestrator" : `sdd-${role}`;
}
