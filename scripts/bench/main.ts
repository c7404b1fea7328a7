import { hostCommands } from "./host.ts";
import { onKubernetes } from "./kubernetes.ts";
import { largeFile } from "./large-file.ts";
import type { Row } from "./measure.ts";
import { printing } from "./output.ts";
import { proxying } from "./proxy.ts";
import { coldStarts, collecting, warmStarts } from "./sandboxes.ts";

const GROUPS: Readonly<Record<string, () => AsyncIterable<Row>>> = {
  "warm-small": () => warmStarts("small"),
  "warm-large": () => warmStarts("large"),
  "cold-small": () => coldStarts("small"),
  "cold-large": () => coldStarts("large"),
  collect: collecting,
  "large-file": largeFile,
  "turn-1": () => turns(1),
  "turn-2": () => turns(2),
  proxy: proxying,
  output: printing,
  host: hostCommands,
  kubernetes: onKubernetes,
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
