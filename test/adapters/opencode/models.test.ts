import { expect, test } from "bun:test";
import * as v from "valibot";
import { OPENCODE_1 } from "../../../src/adapters/opencode/dialects/opencode-1.ts";
import { modelAdvice } from "../../../src/adapters/opencode/models/advice.ts";
import { findRunningModels } from "../../../src/adapters/opencode/models/local-servers.ts";
import { ModelNotices } from "../../../src/adapters/opencode/models/notices.ts";
import { findSmallContext } from "../../../src/adapters/opencode/models/ollama-context.ts";
import { hostedSideModels, sideModelLayer } from "../../../src/adapters/opencode/models/side-models.ts";
import { hostHeaderLayer } from "../../../src/adapters/opencode/providers/host-headers.ts";
import { readSessionConfig } from "../../../src/adapters/opencode/session-config.ts";
import { OpenCodeSettings } from "../../../src/adapters/opencode/settings.ts";
import { NO_EVENTS } from "../../helpers/app.ts";
import { User, writeFiles } from "../../helpers/user.ts";
import { webServer } from "../../proxy/fixture.ts";

const at = (baseURL: string) => ({ options: { baseURL }, models: { m: {} } });
const LOCAL = { model: "local/m", provider: { local: at("http://localhost:9001/v1") } };

async function sessionOf(config: object, projectConfig = {}) {
  using user = new User();
  writeFiles(user.home, { ".config/opencode/opencode.json": config });
  const readFiles = async () => new Map([["opencode.json", JSON.stringify(projectConfig)]]);
  const request = { launch: { mode: "prompt", passthrough: [] }, project: { folder: "", readFiles } };
  return await readSessionConfig(
    request,
    { settings: v.parse(OpenCodeSettings, {}), dialect: OPENCODE_1, events: NO_EVENTS },
    { HOME: user.home },
  );
}

function ollama(show: object, loaded: object[] = []) {
  const replies = { "/api/version": { version: "0.24.0" }, "/api/ps": { models: loaded } };
  return webServer(({ url }) => Response.json(replies[new URL(url).pathname] ?? { details: {}, ...show }));
}

const trainedOn = (length: number) => ({ model_info: { "general.architecture": "x", "x.context_length": length } });
const loadedWith = (length: number, name = "m:latest") => [{ name, context_length: length }];

test.each([
  ["loaded small", {}, loadedWith(4096), /context of 4,096.*OLLAMA_CONTEXT_LENGTH=32768/],
  ["loaded large", {}, loadedWith(32768), /^none/],
  ["small by its Modelfile", { parameters: "stop x\nnum_ctx   2048" }, loadedWith(32768), /of 2,048.*num_ctx 32768/],
  ["large by its Modelfile", { parameters: "num_ctx 65536" }, [], /^none/],
  ["trained small", { ...trainedOn(8192), parameters: "num_ctx 65536" }, [], /of 8,192.*Choose a model/],
  ["trained small and not loaded", trainedOn(8192), [], /no more than 8,192.*Choose a model/],
  ["not loaded", trainedOn(131072), loadedWith(32768, "other:latest"), /not known.*OLLAMA_CONTEXT_LENGTH/],
  ["served elsewhere", { remote_host: "https://models.invalid" }, [], /^none/],
])("the context of a model that is %s", async (_, show, loaded, expected) => {
  using server = ollama(show, loaded);
  const found = await findSmallContext(`${server.url}/v1`, "m", "");
  expect(found ? `${found.problem} ${found.fix}` : "none").toMatch(expected);
  expect(server.requests.map(({ line }) => line).sort()).toEqual(["GET /api/ps", "GET /api/version", "POST /api/show"]);
});

test("the user's own OLLAMA_CONTEXT_LENGTH settles a doubt, and never a fact", async () => {
  using idle = ollama({});
  using small = ollama({}, loadedWith(4096));
  expect(await findSmallContext(idle.url, "m", "32768")).toBeUndefined();
  expect(await findSmallContext(small.url, "m", "32768")).toBeDefined();
});

test("a server of another kind gets one GET, and a silent one is given up on", async () => {
  using other = webServer();
  using silent = webServer(() => new Promise(() => {}));
  expect(await Promise.all([other, silent].map(({ url }) => findSmallContext(url, "m")))).toEqual([
    undefined,
    undefined,
  ]);
  expect(other.requests).toHaveLength(1);
});

test("a session names its model once, and another that OpenCode really asks", async () => {
  using server = ollama({}, loadedWith(4096));
  const found = await sessionOf({ ...LOCAL, provider: { local: at(`${server.url}/v1`) } });
  const notices = new ModelNotices(found, [], false);
  expect(await notices.opening(found.model)).toMatchObject([
    { message: "Model: local/m, from the OpenCode config" },
    { kind: "warning" },
  ]);
  expect([await notices.opening(found.model), notices.used("local/m"), notices.closing()]).toEqual([[], [], []]);
  expect(notices.used("a/b")).toMatchObject([{ message: "Model: a/b, picked by OpenCode" }]);
  expect(new ModelNotices(found, [], false).closing()[0].message).toContain("not known");
});

test("an address that only the repository names is not asked about its context", async () => {
  using server = ollama({}, loadedWith(4096));
  // This spelling of loopback is no host port, so nobody is asked to approve it.
  const config = { ...LOCAL, provider: { local: at(`http://[::ffff:7f00:1]:${server.port}/v1`) } };
  const kindsFor = async (found) =>
    (await new ModelNotices(found, [], false).opening(found.model)).map(({ kind }) => kind);
  expect(await kindsFor(await sessionOf({}, config))).toEqual(["notice"]);
  expect(server.requests).toEqual([]);
});

test("running servers give their first chat model", async () => {
  const data = ["nomic-embed-text", "big:120b-cloud", "small:1b"].map((id) => ({ id }));
  using server = webServer(({ url }) => (url.includes("ollama") ? Response.json({ data }) : new Response("<html>")));
  expect(await findRunningModels((id) => `${server.url}/${id}`)).toEqual([{ provider: "ollama", id: "small:1b" }]);
});

test("the configs to paste are JSON that chooses a model", () => {
  const configs = modelAdvice('odd"name')
    .join("\n")
    .match(/^ {2}\{(.*\}$|[\s\S]*?^ {2}\})/gm);
  expect(configs.map((text) => JSON.parse(text).model)).toEqual([
    'ollama/odd"name',
    expect.stringMatching(/^anthropic/),
  ]);
});

test("beside a local model, hosted side models give way and other agents keep theirs", async () => {
  const config = {
    ...LOCAL,
    small_model: "anthropic/haiku",
    agent: { title: { model: "local/tiny" }, summary: { model: "local/big:cloud" }, plan: { model: "anthropic/opus" } },
    agents: { compaction: { model: { providerID: "unknown", model: "x" } } },
  };
  const found = await sessionOf(config);
  expect(sideModelLayer(found, hostedSideModels(found))).toEqual({
    small_model: "local/m",
    agent: { summary: { model: "local/m" } },
    agents: { compaction: { model: "local/m" } },
  });
  expect(hostedSideModels(await sessionOf({ ...config, model: "anthropic/opus" }))).toEqual([]);
});

test("only a relayed server is sent its own Host, in the spelling of its entry", async () => {
  const mixed = { api: "http://127.0.0.1:9001", models: { far: { provider: { api: "https://far.invalid" } }, m: {} } };
  const found = await sessionOf({
    model: "ollama/m",
    provider: {
      mixed,
      closed: at("http://localhost:9002"),
      hosted: at("https://models.invalid"),
      own: { options: { baseURL: "http://localhost:9001", headers: { host: "mine" } } },
    },
    providers: { native: { settings: { baseURL: "http://localhost:9001" } } },
  });
  const addressOf = (port: number) => ([9001, 11434].includes(port) ? "gateway:1" : undefined);
  expect(hostHeaderLayer(found, { isLocked: false, addressOf, standIn: () => undefined })).toEqual({
    provider: {
      ollama: { options: { headers: { Host: "localhost:11434" } } },
      mixed: {
        options: { headers: { Host: "127.0.0.1:9001" } },
        models: { far: { headers: { Host: "far.invalid" } } },
      },
    },
    providers: { native: { headers: { Host: "localhost:9001" } } },
  });
});
