// A report's figures in words, the same on the terminal, in a step summary and on the page.

import { basename } from "node:path";
import { formatDuration, nameList, plural } from "../../support/text.ts";
import type { ChangeSize } from "../../workspace/patch.ts";
import type { Spending } from "../budget.ts";
import { lineCounts } from "./changes.ts";
import type { AttemptReport, Report } from "./report.ts";

const UNKNOWN = "unknown";

export function formatCost(cost: number | null): string {
  if (cost === null) return UNKNOWN;
  if (cost > 0 && cost < 0.0001) return "<$0.0001";
  return `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`;
}

export function formatTokens(tokens: number | null): string {
  return tokens === null ? UNKNOWN : String(tokens).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function describeSpending({ tokens, cost }: Spending): string {
  return `${formatTokens(tokens)} tokens, ${cost === null ? "at an unknown cost" : formatCost(cost)}`;
}

/** With a header. */
export function attemptRows({ attempts }: Report): string[][] {
  const rows = attempts.map((attempt, index) => [
    String(index + 1),
    attempt.candidate ?? "default",
    describeCheck(attempt),
    formatCost(attempt.cost),
    formatTokens(attempt.tokens),
    formatDuration(attempt.durationMs),
  ]);
  return [["Attempt", "Candidate", "Check", "Cost", "Tokens", "Time"], ...rows];
}

export function describeChange({ changedFiles }: Report): string {
  if (changedFiles.length === 0) return "none";
  const files = lineCounts(changedFiles);
  const sum = (key: "insertions" | "deletions"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  return describeSize({ files: files.length, insertions: sum("insertions"), deletions: sum("deletions") });
}

export function describeSize({ files, insertions, deletions }: ChangeSize): string {
  return `${plural(files, "file")} +${insertions} -${deletions}`;
}

/** Why the check's result may not hold for the branch. Nothing when there was no check, or no such reason. */
export function describeDoubts({ check, changedFiles, repositories }: Report): string | undefined {
  const prefix = (root: string): string => pathPrefix(root, repositories.length);
  const refused = repositories.flatMap(({ root, refused }) => refused.map((path) => prefix(root) + path));
  const doubts = [
    describeAlteredChecks(changedFiles, repositories.length),
    refused.length > 0 && `The check saw changes that are not on the branch: ${nameList(refused)}`,
  ];
  return (check !== null && doubts.filter(Boolean).join(". ")) || undefined;
}

export function describeAlteredChecks(files: Report["changedFiles"], repositoryCount: number): string | undefined {
  const altered = files
    .filter(({ altersChecks }) => altersChecks)
    .map(({ repository, path, change }) => `${pathPrefix(repository, repositoryCount)}${path} (${change})`);
  return altered.length > 0 ? `The work alters test or CI files: ${nameList(altered)}` : undefined;
}

export function describeFailedSetup({ setupFailures }: Report): string | undefined {
  if (setupFailures.length === 0) return undefined;
  return `Set-up failed, so the agent may have lacked dependencies: ${nameList(setupFailures.map(({ title }) => title))}`;
}

/** Among several repositories, a path alone does not say which file is meant. */
export function pathPrefix(root: string, repositoryCount: number): string {
  return repositoryCount > 1 ? `${basename(root)}/` : "";
}

function describeCheck({ check }: AttemptReport): string {
  if (!check) return "no result";
  return check.passed ? "passed" : `failed (${check.exitCode})`;
}
