import { type Files, findPack, renderPack } from "./catalogue.ts";
import { REGISTRY, registryText } from "./registry.ts";

export interface StagedPack {
  readonly files: Files;
  /** For `default_agent`; no config file is among the files. */
  readonly defaultAgent: string;
}

/** A pack as it would lie in the global config folder at this absolute path. Reads and writes nothing. */
export function stagePack(name: string, configFolder: string): StagedPack {
  const pack = findPack(name);
  const files = { ...renderPack(pack, configFolder), [REGISTRY]: registryText(pack) };
  return { files, defaultAgent: pack.defaultAgent };
}
