// The checks of the user's models that need no container.
import { repositoryTop } from "../handoff/workspace.ts";
import { findLoopbackModels } from "../opencode/sandbox/loopback-models.ts";
import { NO_MODEL } from "../opencode/sandbox/model-advice.ts";
import { adviceIfNoModel } from "../opencode/sandbox/no-model.ts";
import { findSmallContext } from "../opencode/sandbox/ollama-context.ts";
import { DEFAULT_VERSION, findHostOpenCode, isVersion2 } from "../opencode/sandbox/release.ts";
import { readConfiguration } from "../sandbox/configuration.ts";
import { type Check, warning } from "./check.ts";

/** Only what needs mending: a model that works is reported by the trial. */
export async function findModelProblems(): Promise<Check[]> {
  const settings = (await readConfiguration()).tool_configuration.opencode;
  const forVersion2 = isVersion2((await findHostOpenCode())?.version ?? DEFAULT_VERSION);
  const launch = { mode: "none", passthrough: [] } as const;
  const folders = [repositoryTop(process.cwd()) ?? process.cwd(), process.cwd()];
  const advice = await adviceIfNoModel({ launch, folders }, settings, forVersion2);
  if (advice) return [{ name: "model", ...warning(NO_MODEL, ...advice) }];

  const models = await findLoopbackModels(forVersion2);
  const found = await Promise.all(models.map(({ url, id }) => findSmallContext(url, id)));
  return found.flatMap((small) => (small ? [{ name: "context", ...warning(small.problem, small.fix) }] : []));
}
