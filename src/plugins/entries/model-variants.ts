// Records which models have reasoning effort levels, for the profile screen. Loads on OpenCode 1 and 2.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { type ListedModel, toVariantsCache, variantsCachePath } from "../../opencode/variants-cache.ts";

interface Version1Input {
  readonly client: { readonly config: { providers(): Promise<{ data: { providers: Version1Provider[] } }> } };
}

interface Version1Provider {
  readonly id: string;
  readonly models: Record<string, { variants?: Record<string, unknown> }>;
}

interface Version2Context {
  readonly session?: unknown;
  readonly event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string }> };
  readonly model: { list(): Promise<{ data: { providerID: string; id: string; variants?: { id: string }[] }[] }> };
}

export default {
  id: "patchlab-model-variants",

  async server({ client }: Version1Input): Promise<object> {
    // Awaiting the list here would deadlock: OpenCode answers only once its plugins have started.
    void record(async () => {
      const { providers } = (await client.config.providers()).data;
      return providers.flatMap(({ id: provider, models }) =>
        Object.entries(models).map(([id, model]) => ({ provider, id, variants: Object.keys(model.variants ?? {}) })),
      );
    });
    return {};
  },

  setup(context: Version2Context): (() => void) | undefined {
    // Version 1 calls this too, with no session.
    if (!context.session) return undefined;
    const stop = new AbortController();
    followModels(context, stop.signal).catch(() => {});
    return () => stop.abort();
  },
};

/** Version 2 adds the configured providers only after its plugins have started. */
async function followModels(context: Version2Context, signal: AbortSignal): Promise<void> {
  for await (const event of context.event.subscribe({ signal })) {
    if (event.type !== "model.updated") continue;
    await record(async () =>
      (await context.model.list()).data.map(({ providerID, id, variants = [] }) => ({
        provider: providerID,
        id,
        variants: variants.map((variant) => variant.id),
      })),
    );
  }
}

async function record(listModels: () => Promise<ListedModel[]>): Promise<void> {
  try {
    const text = `${JSON.stringify(toVariantsCache(await listModels()), null, 2)}\n`;
    const path = variantsCachePath(homedir());
    // Synchronous, so that OpenCode cannot exit between the steps.
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}.tmp`, text);
    renameSync(`${path}.${process.pid}.tmp`, path);
  } catch {
    // The screen works without the cache, which is no reason to disturb OpenCode.
  }
}
