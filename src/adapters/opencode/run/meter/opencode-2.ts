// The meter on OpenCode 2. The types describe only what we use of its plugin API.
import { Meter, type PriceList, type Step } from "./meter.ts";

interface ModelRef {
  readonly providerID: string;
  readonly id: string;
}

interface Event {
  readonly type: string;
  readonly data: Step & { readonly at: number; readonly error: { readonly message: string; readonly status?: number } };
}

interface Context {
  readonly session: {
    hook(
      name: "model.request",
      handler: (request: { sessionID: string; model: ModelRef }) => Promise<void>,
    ): Promise<unknown>;
  };
  readonly model: { list(): Promise<{ data: (ModelRef & { cost: readonly unknown[] })[] }> };
  readonly event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<Event> };
}

/** The last is for titles and compaction. */
const SPENDING = /^session\.(step\.ended|step\.failed|usage\.recorded)$/;
const ACTIVITY = /^session\.(text|reasoning|tool|compaction)\./;

export async function setup(context: Context | { session?: undefined }): Promise<(() => void) | undefined> {
  // OpenCode 1 calls this too, with no sessions.
  if (!context.session) return undefined;
  const meter = Meter.fromEnvironment();
  if (!meter) return undefined;

  let prices: Promise<PriceList> | undefined;
  await context.session.hook("model.request", async ({ sessionID, model }) => {
    prices ??= listPrices(context);
    await meter.admit(sessionID, nameOf(model), await prices);
  });
  const subscription = new AbortController();
  void follow(context.event.subscribe({ signal: subscription.signal }), meter);
  return () => subscription.abort();
}

async function follow(events: AsyncIterable<Event>, meter: Meter): Promise<void> {
  for await (const { type, data } of events) {
    if (type === "session.retry.scheduled") meter.noteRetry(data.error.message, data.at, data.error.status);
    else if (SPENDING.test(type) && data.tokens) meter.count(data);
    else if (ACTIVITY.test(type)) meter.noteActivity();
  }
}

async function listPrices(context: Context): Promise<PriceList> {
  const { data: models } = await context.model.list();
  return new Map(models.map((model) => [nameOf(model), model.cost.length > 0]));
}

function nameOf({ providerID, id }: ModelRef): string {
  return `${providerID}/${id}`;
}
