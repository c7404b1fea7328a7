// The prices in OpenCode's catalogue of models. `npm run providers` makes the table.
import type { PriceTable } from "../../tools/network.ts";

/** Loaded only for a run that needs it. Each line is one provider's, and only those that are asked for are parsed. */
export async function readCatalogue(providers: readonly string[]): Promise<PriceTable> {
  const { default: table } = await import("./prices.jsonl", { with: { type: "text" } });
  const lines = table.split("\n").filter((line) => providers.some((id) => line.startsWith(`[${JSON.stringify(id)},`)));
  return Object.fromEntries(lines.map((line) => JSON.parse(line)));
}
