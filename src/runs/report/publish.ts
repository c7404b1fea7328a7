// Puts a report where it was asked for, and tells GitHub Actions when we run there.

import { access, appendFile, constants, lstat, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf, UsageError } from "../../support/errors.ts";
import { unlessMissing, writeAtomically } from "../../support/files.ts";
import type { Report } from "./report.ts";
import { reportOfFailure } from "./report.ts";
import { batchSummary, comparisonSummary, stepSummary } from "./step-summary.ts";

/** Finds out before the run, and not after it, that its result would have nowhere to go. */
export async function requireWritable(flag: string, path: string): Promise<void> {
  try {
    const existing = await unlessMissing(stat(resolve(path)));
    if (existing?.isDirectory()) throw new Error("it is a folder");
    if (!existing) await mkdir(dirname(resolve(path)), { recursive: true });
    await access(existing ? path : dirname(resolve(path)), constants.W_OK);
  } catch (error) {
    throw new UsageError(`${flag} cannot write to "${path}": ${messageOf(error)}`);
  }
}

/** Runs `work`, and writes to `path` whatever happens: the reports that it has set, or else one of its failure. */
export async function withReport<T>(
  path: string | undefined,
  write: (path: string, ranked: readonly Report[]) => Promise<void>,
  work: (setReports: (ranked: readonly Report[]) => void) => Promise<T>,
): Promise<T> {
  if (path !== undefined) await requireWritable("--report", path);
  let reports: readonly Report[] | undefined;
  try {
    return await work((ranked) => {
      reports = ranked;
    });
  } catch (error) {
    reports ??= [reportOfFailure(error)];
    throw error;
  } finally {
    if (path !== undefined && reports) await write(path, reports);
  }
}

export async function publishReport(path: string, [report]: readonly Report[]): Promise<void> {
  if (report) await publish(path, report, report, stepSummary(report));
}

export async function publishComparison(path: string, ranked: readonly Report[]): Promise<void> {
  if (ranked[0]) await publish(path, ranked, ranked[0], comparisonSummary(ranked));
}

export async function publishBatch(path: string, reports: readonly Report[]): Promise<void> {
  const headline = reports.find(({ exitCode }) => exitCode !== 0) ?? reports[0];
  if (headline) await publish(path, reports, headline, batchSummary(reports));
}

/** Whether it is an ordinary file, or none yet. */
export async function isReplaceable(path: string): Promise<boolean> {
  return (await unlessMissing(lstat(path)))?.isFile() ?? true;
}

export async function writeDocument(path: string, document: unknown): Promise<void> {
  const write = (await isReplaceable(path)) ? writeAtomically : writeFile;
  await write(path, `${JSON.stringify(document, null, 2)}\n`);
}

/** `headline` is the report whose id, status and branch become the step's outputs. */
async function publish(path: string, document: unknown, headline: Report, summary: string): Promise<void> {
  await writeDocument(path, document);
  const { GITHUB_ACTIONS, GITHUB_OUTPUT, GITHUB_STEP_SUMMARY } = process.env;
  if (GITHUB_ACTIONS !== "true") return;
  const { id, status, branch } = headline;
  const outputs = Object.entries({ id, status, branch, report: resolve(path) });
  if (GITHUB_OUTPUT)
    await appendFile(GITHUB_OUTPUT, outputs.map(([name, value]) => outputLine(name, value ?? "")).join(""));
  if (GITHUB_STEP_SUMMARY) await appendFile(GITHUB_STEP_SUMMARY, summary);
}

function outputLine(name: string, value: string): string {
  const delimiter = crypto.randomUUID();
  return /[\r\n]/.test(value) ? `${name}<<${delimiter}\n${value}\n${delimiter}\n` : `${name}=${value}\n`;
}
