// The meter on OpenCode 1. The types describe only what we use of its plugin API.
import { Meter, type PriceList, type Step } from "./meter.ts";

interface Model {
  readonly providerID: string;
  readonly id: string;
  readonly cost: { readonly input: number; readonly output: number };
}

interface Config {
  readonly provider?: Record<string, { readonly models?: Record<string, { readonly cost?: unknown }> }>;
}

interface Client {
  readonly config: { providers(): Promise<{ data?: { providers: { models: Record<string, Model> }[] } }> };
}

interface Event {
  readonly type: string;
  readonly properties: {
    readonly part?: Step & { readonly type: string };
    readonly status?: { readonly type: string; readonly message: string; readonly next: number };
  };
}

interface Hooks {
  config(config: Config): Promise<void>;
  "chat.params"(request: { sessionID: string; model: Model }): Promise<void>;
  event(input: { event: Event }): Promise<void>;
}

export async function server({ client }: { client: Client }): Promise<Partial<Hooks>> {
  const meter = Meter.fromEnvironment();
  if (!meter) return {};
  const lastFailure = watchFailures();
  let config: Config = {};
  let prices: Promise<PriceList> | undefined;
  return {
    async config(loaded) {
      config = loaded;
    },
    async "chat.params"({ sessionID, model }) {
      prices ??= listPrices(client, config);
      await meter.admit(sessionID, nameOf(model), await prices);
    },
    async event({ event: { type, properties } }) {
      const { part, status } = properties;
      if (type === "session.status" && status?.type === "retry")
        meter.noteRetry(status.message, status.next, lastFailure());
      else if (type === "message.part.updated" && part?.type === "step-finish") meter.count(part);
      else if (type === "message.part.delta" || part?.type === "tool") meter.noteActivity();
    },
  };
}

/** OpenCode 1 says that it will ask again, but not what the provider's status was. */
function watchFailures(): () => number | undefined {
  let failure: number | undefined;
  const { fetch } = globalThis;
  const watched = async (...request: Parameters<typeof fetch>): Promise<Response> => {
    failure = undefined;
    const reply = await fetch(...request);
    if (!reply.ok) failure = reply.status;
    return reply;
  };
  globalThis.fetch = Object.assign(watched, fetch);
  return () => failure;
}

/** OpenCode 1 writes an unknown price as zero, so zero counts only where the config says it. */
async function listPrices(client: Client, config: Config): Promise<PriceList> {
  const models = ((await client.config.providers()).data?.providers ?? []).flatMap(({ models }) =>
    Object.values(models),
  );
  const hasPrice = ({ providerID, id, cost }: Model): boolean =>
    cost.input > 0 || cost.output > 0 || config.provider?.[providerID]?.models?.[id]?.cost !== undefined;
  return new Map(models.map((model) => [nameOf(model), hasPrice(model)]));
}

function nameOf({ providerID, id }: Model): string {
  return `${providerID}/${id}`;
}
