import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { holdLogins } from "../../../src/adapters/opencode/credentials/held-logins.ts";
import { withPricing } from "../../../src/adapters/opencode/providers/metering.ts";
import { findModelServers } from "../../../src/adapters/opencode/providers/model-servers.ts";
import type { SessionConfig } from "../../../src/adapters/opencode/session-config.ts";
import { NO_COUNTS } from "../../../src/proxy/meter/protocol.ts";
import { prepareCap } from "../../../src/sandbox/meter/caps.ts";
import { PriceList } from "../../../src/sandbox/meter/price-list.ts";
import { CONFIG, LOGINS, sessionOf } from "../../helpers/session-config.ts";
import { User, writeFiles } from "../../helpers/user.ts";

const APP = { tools: { builtIns: [] } };
const serversOf = (session: SessionConfig) => withPricing(session, findModelServers(session));
const catalogueWith = (cost: object) => ({
  anthropic: { models: { next: { cost }, "claude-sonnet-4-5": { cost }, odd: { cost: "free" } } },
});

test.each([1, 2])("a model that only the catalogue of the host's OpenCode %d knows has its price", async (major) => {
  using user = new User();
  const files = { [CONFIG]: { model: "anthropic/next" } };
  const session = await sessionOf(user, files, { ANTHROPIC_API_KEY: "real-api-key" }, {}, { major });
  if (major === 1) writeFiles(user.home, { ".cache/opencode/models.json": catalogueWith({ input: 7, output: 9 }) });
  else {
    writeFiles(user.home, { ".local/share/opencode/opencode.db": "" });
    using database = new Database(join(user.home, ".local/share/opencode/opencode.db"));
    const body = JSON.stringify(catalogueWith({ text: { input: { price: 7 }, output: { price: 9 } } }));
    database.run("CREATE TABLE kv (key, value)");
    database.run("INSERT INTO kv VALUES ('models-dev:v2:catalog', ?)", [JSON.stringify({ body })]);
  }
  const prices = await PriceList.of(APP, serversOf(session));
  const costOf = (model: string) =>
    prices.costOf({ origin: "https://api.anthropic.com", model }, { counts: { ...NO_COUNTS, input: 1e6 } });
  expect(["next", "claude-sonnet-4-5", "odd"].map(costOf)).toEqual([7, 3, null]);
});

test.each([true, false])("a cost cap on a subscription is refused at once (metered: %p)", async (isMetered) => {
  using user = new User();
  const openai = { type: "oauth", access: "real-access", refresh: "real-refresh", expires: 1 };
  const session = holdLogins(await sessionOf(user, { [LOGINS]: { openai }, [CONFIG]: { model: "openai/gpt-5" } }));
  const sandbox = { app: APP, store: { folder: user.root } };
  const tool = { capabilities: { reportsUsage: true } };
  const needs = { isMetered, modelServers: serversOf(session) };
  await expect(prepareCap(sandbox, tool, { allowance: { cost: 1 } }, needs)).rejects.toThrow(
    "gpt-5 has no known price",
  );
  await prepareCap(sandbox, tool, { allowance: { tokens: 1 } }, needs);
});
