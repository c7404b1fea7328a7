// The checks of the user's models that need no container.

import { readConfiguration } from "../../config/configuration.ts";
import { repositoryTop } from "../../handoff/workspace.ts";
import { type Check, warning } from "../../support/diagnosis.ts";
import { DEFAULT_VERSION, findHostOpenCode, isVersion2 } from "./install.ts";
import { NO_MODEL } from "./models/advice.ts";
import { findLoopbackModels } from "./models/list-local.ts";
import { adviceIfNoModel } from "./models/no-model.ts";
import { findSmallContext } from "./models/ollama-context.ts";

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
