import { CLAUDE } from "../../src/adapters/claude/agent.ts";
import { CODEX } from "../../src/adapters/codex/agent.ts";
import { batches, batchOnKubernetes } from "./batches.ts";
import { attaching, listing, updating } from "./daily.ts";
import { hostCommands } from "./host.ts";
import { onKubernetes } from "./kubernetes.ts";
import { largeFile } from "./large-file.ts";
import type { Row } from "./measure.ts";
import { printing } from "./output.ts";
import { proxying } from "./proxy.ts";
import { coldStarts, collecting, warmStarts } from "./sandboxes.ts";
import { streaming } from "./stream.ts";
import { agentTurns, openCodeTurns } from "./turns.ts";

const GROUPS: Readonly<Record<string, () => AsyncIterable<Row>>> = {
  "warm-small": () => warmStarts("small"),
  "warm-large": () => warmStarts("large"),
  "cold-small": () => coldStarts("small"),
  "cold-large": () => coldStarts("large"),
  collect: collecting,
  "large-file": largeFile,
  "turn-opencode-1": () => openCodeTurns(1),
  "turn-opencode-2": () => openCodeTurns(2),
  "turn-claude": () => agentTurns(CLAUDE, ["claude", "--print", "--dangerously-skip-permissions"]),
  "turn-codex": () => agentTurns(CODEX, ["bin/codex", "exec", "--dangerously-bypass-approvals-and-sandbox"]),
  update: updating,
  list: listing,
  attach: attaching,
  batch: batches,
  stream: streaming,
  proxy: proxying,
  output: printing,
  host: hostCommands,
  "kubernetes-pod": onKubernetes,
  "kubernetes-batch": batchOnKubernetes,
};

function cellsOf({ work, measured, score }: Row): string[] {
  if (!score) return [work, measured, "", "", "", ""];
  const { value, unit, target } = score;
  const { must, aim } = target;
  const reaches = (bound: number): boolean => (aim !== undefined && aim > must ? value >= bound : value <= bound);
  const verdict = !reaches(must) ? "**missed**" : aim !== undefined && reaches(aim) ? "aim met" : "met";
  return [work, measured, `${value.toFixed(value < 10 ? 2 : 0)} ${unit}`, `${must}`, `${aim ?? ""}`, verdict];
}

function printRow(cells: readonly string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const prefixes = process.argv.length > 2 ? process.argv.slice(2) : [""];
const chosen = Object.entries(GROUPS).filter(([name]) => prefixes.some((prefix) => name.startsWith(prefix)));
if (chosen.length === 0) throw new Error(`The groups are ${Object.keys(GROUPS).join(", ")}`);

printRow(["Work", "Measured", "Result", "Must reach", "Aim", "Verdict"]);
printRow(Array(6).fill("---"));
for (const [, measure] of chosen) for await (const row of measure()) printRow(cellsOf(row));
