// Ollama drops the start of a request that is longer than its context, and tells the client nothing.
import * as v from "valibot";
import { askServer, isCloudModel } from "./local-servers.ts";

export interface ContextWarning {
  readonly problem: string;
  readonly fix: string;
}

/** In tokens. OpenCode's first request alone takes about half of this. */
const SMALLEST_CONTEXT = 16_384;
export const AMPLE_CONTEXT = 32_768;

const Version = v.object({ version: v.string() });
const Loaded = v.object({ models: v.array(v.object({ name: v.string(), context_length: v.optional(v.number()) })) });
const Details = v.object({
  details: v.object({}),
  parameters: v.optional(v.string(), ""),
  model_info: v.nullish(v.record(v.string(), v.unknown()), {}),
  remote_host: v.optional(v.string()),
});

const EFFECT = "OpenCode's first request is about 8,000 tokens, and Ollama silently cuts what does not fit";
const RAISE = `Restart Ollama with OLLAMA_CONTEXT_LENGTH=${AMPLE_CONTEXT}, or raise the context length in its app's settings`;

/** Loads no model. Nothing when the context is large enough, or the server at `baseUrl` is not Ollama. */
export async function findSmallContext(
  baseUrl: string,
  id: string,
  ownSetting: string | undefined = process.env.OLLAMA_CONTEXT_LENGTH,
): Promise<ContextWarning | undefined> {
  const api = `${baseUrl.replace(/(\/(v1|api))?\/*$/, "")}/api`;
  if (isCloudModel(id) || !(await askServer(Version, `${api}/version`))) return undefined;
  const [loaded, details] = await Promise.all([
    askServer(Loaded, `${api}/ps`),
    askServer(Details, `${api}/show`, { model: id }),
  ]);
  if (!details || details.remote_host) return undefined;

  const tooSmall = (size: number, fix: string): ContextWarning | undefined => {
    const problem = `Ollama gives ${id} a context of ${size.toLocaleString("en")} tokens. ${EFFECT}`;
    return size < SMALLEST_CONTEXT ? { problem, fix } : undefined;
  };
  const { model_info: info, parameters } = details;
  const longest = Number(info[`${info["general.architecture"]}.context_length`]) || Infinity;
  const ofModel = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);
  const inUse = loaded?.models.find(({ name }) => withTag(name) === withTag(id))?.context_length;
  const size = ofModel || inUse;
  if (longest < SMALLEST_CONTEXT) {
    const limit = `${id} can take no more than ${longest.toLocaleString("en")} tokens`;
    const fix = `Choose a model with a longer context, and start Ollama with OLLAMA_CONTEXT_LENGTH=${AMPLE_CONTEXT}`;
    return size ? tooSmall(Math.min(size, longest), `${limit}. ${fix}`) : { problem: `${limit}. ${EFFECT}`, fix };
  }
  if (ofModel)
    return tooSmall(ofModel, `In ollama run ${id}, enter /set parameter num_ctx ${AMPLE_CONTEXT}, then /save ${id}`);
  if (inUse) return tooSmall(inUse, RAISE);

  // The server's own setting shows only in a model that it has loaded.
  if (Number(ownSetting) >= SMALLEST_CONTEXT) return undefined;
  return {
    problem: `Ollama has not loaded ${id}, so its context is not known. The default is 4,096 tokens with under 24 GiB of GPU memory. ${EFFECT}`,
    fix: `${RAISE}. If you have, export that variable here too, and this warning goes`,
  };
}

function withTag(name: string): string {
  return (/:[^/]*$/.test(name) ? name : `${name}:latest`).toLowerCase();
}
