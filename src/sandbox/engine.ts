import { readEngineChoice } from "../config/configuration.ts";
import type { Engine } from "../engine/engine.ts";
import { UsageError } from "../support/errors.ts";
import type { App } from "./app.ts";

/** The kind that `--engine` names, else the one in the user's configuration, else the first that is installed. */
export async function chooseEngine({ engines }: Pick<App, "engines">, name?: string): Promise<Engine> {
  const names = engines.kinds.map((kind) => kind.name);
  if (name !== undefined && !names.includes(name))
    throw new UsageError(`There is no engine named ${name}`, `The engines are ${names.join(", ")}`);
  const configured = await readEngineChoice(engines);
  return engines.open(await engines.currentAddress({ ...configured, name: name ?? configured.name }));
}
