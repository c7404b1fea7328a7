import { isModel } from "../../opencode/model-choice.ts";
import { resolveProfile } from "../../profiles/profiles.ts";
import type { Candidate } from "../../runs/request.ts";
import { UsageError } from "../../support/errors.ts";
import { NO_EVENTS } from "../../support/events.ts";
import type { ToolRegistry } from "../../tools/registry.ts";

export const MOST_CANDIDATES = 16;
/** As the model of `TOOL:MODEL`, it leaves the choice to the tool. */
const DEFAULT_MODEL = "default";

/** A list of profile names, `provider/model[#variant]` and `TOOL:MODEL`, separated by commas. */
export async function readCandidates(
  flag: string,
  list: string,
  passthrough: readonly string[],
  tools: ToolRegistry,
): Promise<Candidate[]> {
  const [pinning] = tools.builtIns.flatMap((tool) => tool.findPinningFlag?.(passthrough) ?? []);
  if (pinning) throw new UsageError(`${flag} cannot be combined with --passthrough=${pinning}`);
  const names = list.split(",").map((name) => name.trim());
  if (names.length > MOST_CANDIDATES) throw new UsageError(`${flag} takes at most ${MOST_CANDIDATES} candidates`);
  const toolNames = list.includes(":") ? (await tools.list([], NO_EVENTS)).map(({ name }) => name) : [];
  return Promise.all(names.map((name) => readCandidate(flag, name, toolNames)));
}

async function readCandidate(flag: string, name: string, toolNames: readonly string[]): Promise<Candidate> {
  const [, toolName = "", model] = /^([^:/]+):(\S+)$/.exec(name) ?? [];
  if (toolNames.includes(toolName)) return { name, toolName, model: model === DEFAULT_MODEL ? undefined : model };
  if (toolName && !name.includes("/"))
    throw new UsageError(`${flag}: there is no tool named ${toolName}`, `The tools are ${toolNames.join(", ")}`);
  if (!/^[^/#\s]+(\/|$)/.test(name) || (name.includes("/") && !isModel(name)))
    throw new UsageError(`${flag} takes profile names, provider/model[#variant] and TOOL:MODEL, but got "${name}"`);
  return name.includes("/") ? { name, model: name } : { name, ...(await resolveProfile(name)) };
}
