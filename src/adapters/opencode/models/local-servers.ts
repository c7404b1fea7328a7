// Questions to the model servers on the user's own machines.

import * as v from "valibot";
import type { Model } from "../../../opencode/model-choice.ts";
import { endpointOf } from "../../../proxy/hosts.ts";
import { isPrivateAddress } from "../../../proxy/private-addresses.ts";
import { loopbackPortOf } from "../../shared/urls.ts";
import { defaultLoopbackUrl } from "../providers/loopback-urls.ts";

/** A session waits for the answer, and can do without it. */
const PATIENCE_MS = 1000;
/** OpenCode 2 looks for these without being told to. */
const USUAL_PROVIDERS = ["ollama", "lmstudio", "vllm"];
const ModelList = v.object({ data: v.array(v.object({ id: v.string() })) });

/** No hosted provider serves plain HTTP, so that too marks a server of the user's own. */
export function isLocalUrl(url: string): boolean {
  const parsed = new URL(url);
  return loopbackPortOf(url) !== undefined || parsed.protocol === "http:" || isPrivateAddress(endpointOf(parsed).host);
}

/** Ollama passes the requests for such a model on to its makers' servers. */
export function isCloudModel(id: string): boolean {
  return /:(.*-)?cloud$/.test(id);
}

/** The first chat model of each usual server that is up. */
export async function findRunningModels(urlOf = defaultLoopbackUrl): Promise<Model[]> {
  const firstOf = async (provider: string): Promise<Model[]> => {
    const list = await askServer(ModelList, `${urlOf(provider)}/models`);
    const first = list?.data.find(({ id }) => !/embed/i.test(id) && !isCloudModel(id));
    return first ? [{ provider, id: first.id }] : [];
  };
  return (await Promise.all(USUAL_PROVIDERS.map(firstOf))).flat();
}

/** Nothing when the server is down, slow or of another kind. With a `body`, the request is a POST. */
export async function askServer<T>(
  schema: v.GenericSchema<unknown, T>,
  url: string,
  body?: object,
): Promise<T | undefined> {
  try {
    const reply = await fetch(url, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      proxy: false,
      redirect: "error",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return v.parse(schema, await reply.json());
  } catch {
    return undefined;
  }
}
