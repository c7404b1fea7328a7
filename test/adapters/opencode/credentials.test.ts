import { expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { stagedCredentials } from "../../../src/adapters/opencode/credentials/find.ts";
import { findHostPorts } from "../../../src/adapters/opencode/providers/host-ports.ts";
import { planRoutes } from "../../../src/sandbox/network/routes.ts";
import { findCredentials, fingerprintsOf } from "../../../src/support/fingerprints.ts";
import { CONFIG, keyless, LOGINS, sessionOf } from "../../helpers/session-config.ts";
import { User } from "../../helpers/user.ts";

const PRIVATE_KEY = String(
  generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" }),
);
const SERVICE_ACCOUNT = { project_id: "harmless-project", private_key: PRIVATE_KEY };

test("a credential is recognised by its name, its place or its file, and ordinary values are not", async () => {
  using user = new User();
  const config = {
    provider: {
      "amazon-bedrock": { options: { region: "{env:AWS_REGION}", authMethod: "harmless-method" } },
      "google-vertex": { options: { headers: { "X-Team": "team {env:TEAM}", "X-Pass-On": "{file:~/pass}" } } },
    },
    mcp: {
      one: {
        command: ["server", "--token", "secret-flag", "--api-key=secret-joined", "harmless-word"],
        environment: { ID: "{env:ODD}", DATABASE: "postgres://me:secret-in-url@db/x", TOKEN_FILE: "/harmless/path" },
      },
    },
  };
  const files = { [CONFIG]: config, pass: "secret-file\n", "gcp.json": SERVICE_ACCOUNT };
  const found = await sessionOf(
    user,
    { ...files, ".config/opencode/.env": "A=harmless-value\nexport MY_PAT='secret-dotenv'\n" },
    {
      AWS_BEARER_TOKEN_BEDROCK: "secret-bedrock",
      AWS_REGION: "eu-central-1",
      TEAM: "secret-header",
      ODD: "0123456789abcdef0123456789",
      GOOGLE_APPLICATION_CREDENTIALS: join(user.home, "gcp.json"),
      OPENCODE_AUTH_CONTENT: JSON.stringify({ a: { type: "api", key: "secret-nested" } }),
    },
  );
  const fingerprints = fingerprintsOf(await stagedCredentials(found));
  const isCaught = (text: string) => findCredentials(Buffer.from(text), fingerprints).length > 0;
  const secrets = "bedrock header file flag joined in-url dotenv nested".split(" ").map((name) => `secret-${name}`);
  const spellings = [PRIVATE_KEY, JSON.stringify(SERVICE_ACCOUNT), PRIVATE_KEY.replaceAll("\n", "\r\n")];
  expect([...secrets, "0123456789abcdef0123456789", ...spellings].filter((text) => !isCaught(text))).toEqual([]);
  const harmless = "harmless-project harmless-method harmless-word harmless-value /harmless/path eu-central-1";
  expect([...harmless.split(" "), join(user.home, "gcp.json")].filter(isCaught)).toEqual([]);
});

test("keys from variables, logins and the config each go to their provider's origin alone", async () => {
  using user = new User();
  const provider = {
    openrouter: { options: { apiKey: "{file:~/router.key}" } },
    own: { options: { baseURL: "https://own.test/v1", apiKey: "real-own", headers: { "X-Team": "a {env:TEAM}" } } },
  };
  const { keys, inside, leftOut, environment } = await keyless(
    user,
    {
      [CONFIG]: `// "apiKey": "real-but-old"\n${JSON.stringify({ provider })}`,
      [LOGINS]: { openai: { type: "api", key: "real-openai" } },
      "router.key": "real-router\n",
    },
    { ANTHROPIC_API_KEY: "real-anthropic", GEMINI_API_KEY: "real-google", TEAM: "real-team" },
    { provider: { anthropic: { options: { baseURL: "https://elsewhere.test" } } } },
  );
  expect(keys).toEqual({
    "https://api.anthropic.com": ["real-anthropic"],
    "https://api.openai.com": ["real-openai"],
    "https://generativelanguage.googleapis.com": ["real-google"],
    "https://openrouter.ai": ["real-router"],
    "https://own.test": ["real-own", "real-team"],
  });
  expect([inside.match(/real-\w+/g), leftOut]).toEqual([null, []]);
  expect(inside).toMatch(/"patchlab-placeholder-\w+-key\\n"/);
  expect(JSON.parse(environment.OPENCODE_CONFIG_CONTENT ?? "").provider.google.options.baseURL).toMatch(
    /^http:\/\/127.0.0.1:\d+\/v1beta$/,
  );
});

test("what the proxy cannot add is left out and named", async () => {
  using user = new User();
  const account = ".config/opencode/gcp.json";
  const { inside, leftOut } = await keyless(
    user,
    {
      [CONFIG]: {
        provider: { "amazon-bedrock": {}, "google-vertex": {} },
        plugin: ["~/plugin/main.js"],
        mcp: { one: { url: "https://mcp.test", headers: { Authorization: "Bearer real-mcp-token" } } },
      },
      [LOGINS]: { openai: { type: "oauth", access: "real-access", refresh: "real-refresh", expires: 1 } },
      [account]: SERVICE_ACCOUNT,
      ".config/opencode/id_rsa": PRIVATE_KEY,
      "plugin/main.js": 'import "./tokens.json";',
      "plugin/tokens.json": { mine: "real-imported" },
    },
    { AWS_SECRET_ACCESS_KEY: "real-aws-secret", GOOGLE_APPLICATION_CREDENTIALS: join(user.home, account) },
  );
  expect(inside).toContain("./tokens.json");
  expect(inside).not.toMatch(/real-|PRIVATE KEY/);
  expect(leftOut.sort()).toEqual([
    account,
    ".config/opencode/id_rsa",
    "AWS_SECRET_ACCESS_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "mcp.one.headers.Authorization",
    "the openai login",
  ]);
});

test("a key that is too short to hide is named, unless it only stands for no key", async () => {
  using user = new User();
  const withKey = (apiKey: string) => ({ options: { baseURL: "http://localhost:1/v1", apiKey } });
  const provider = { one: withKey("mypass"), two: withKey("EMPTY"), three: withKey("three") };
  expect((await keyless(user, { [CONFIG]: { provider } })).tooShort).toEqual(["provider.one.options.apiKey"]);
});

test("a locked sandbox gets no plain port to a model server, whatever the repository calls it", async () => {
  using user = new User();
  const local = (port: number) => ({ options: { baseURL: `http://localhost:${port}/v1` } });
  const remote = (port: number) => ({ url: `http://localhost:${port}/mcp` });
  const { session, modelServers } = await keyless(
    user,
    { [CONFIG]: { provider: { on: local(1), off: local(2) }, disabled_providers: ["off"], mcp: { own: remote(3) } } },
    {},
    { mcp: { a: remote(1), b: remote(4) } },
  );
  const network = { mode: "locked", keys: "host", allowedHosts: [], hostPorts: [], approvedPorts: [1, 4] } as const;
  const routes = planRoutes("id", network as never, {
    hostPorts: findHostPorts(session),
    usesProxy: true,
    ownUrls: [],
    modelServers,
  });
  expect(routes).toMatchObject([
    { kind: "port", port: 3 },
    { kind: "model", port: 1, onlyModelPaths: true },
    { kind: "model", port: 2, onlyModelPaths: true },
    { kind: "web", ownHosts: [] },
  ]);
});

test("a loopback URL inside a hosted model's URL does not make that port the model's", async () => {
  using user = new User();
  const options = { baseURL: "https://hosted.test/http://localhost:11434" };
  const session = await sessionOf(user, {}, {}, { model: "own/m", provider: { own: { options, models: { m: {} } } } });
  expect([session.modelUrl, findHostPorts(session).filter(({ servesModel }) => servesModel)]).toEqual([
    options.baseURL,
    [],
  ]);
});

test("a key keeps its placeholder when other credentials come and go", async () => {
  using user = new User();
  const alone = await keyless(user, {}, { OPENAI_API_KEY: "real-openai" });
  const among = await keyless(user, {}, { ANTHROPIC_API_KEY: "real-anthropic", OPENAI_API_KEY: "real-openai" });
  expect(alone.environment.OPENAI_API_KEY).toStartWith("patchlab-placeholder-");
  expect(among.environment.OPENAI_API_KEY).toBe(alone.environment.OPENAI_API_KEY);
  expect(among.environment.ANTHROPIC_API_KEY).not.toBe(alone.environment.OPENAI_API_KEY);
});
