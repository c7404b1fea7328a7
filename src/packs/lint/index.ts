import type { Environment } from "../../support/process.ts";
import type { Target } from "../target.ts";
import { checkFields } from "./fields.ts";
import type { Finding } from "./finding.ts";
import { withoutIgnored } from "./ignore.ts";
import { takeInventory } from "./inventory.ts";
import { checkLayout } from "./layout.ts";
import { checkNames } from "./names.ts";
import { checkReferences } from "./references.ts";
import { checkRegistry } from "./registry.ts";
import { readSurroundings } from "./surroundings.ts";

/** Findings in the order of file and line, without those that a comment silences. */
export function lint(target: Target, env?: Environment): Finding[] {
  const inventory = takeInventory(target);
  const around = readSurroundings(inventory, env);
  const findings = [
    ...inventory.findings,
    ...checkLayout(inventory),
    ...checkNames(inventory, around.global),
    ...checkFields(inventory),
    ...checkReferences(inventory, around),
    ...checkRegistry(inventory, around),
  ];
  return withoutIgnored(findings).sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}
