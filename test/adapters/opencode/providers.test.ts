import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { cloudLoginAdvice } from "../../../src/adapters/opencode/credentials/cloud-logins.ts";
import { databasePath, readDatabase } from "../../../src/adapters/opencode/credentials/logins.ts";
import { hostedSideModels } from "../../../src/adapters/opencode/models/side-models.ts";
import { signInAdvice } from "../../../src/adapters/opencode/providers/login-servers.ts";
import { findModelServers, ownUrls } from "../../../src/adapters/opencode/providers/model-servers.ts";
import { CONFIG, keyless, LOGINS, sessionOf } from "../../helpers/session-config.ts";
import { User } from "../../helpers/user.ts";

const KEY = "real-api-key";
const OAUTH = { type: "oauth", access: "real-access", refresh: "real-refresh", expires: 1 };
const AWS_KEYS = { AWS_ACCESS_KEY_ID: "real-access-id", AWS_SECRET_ACCESS_KEY: "real-aws-secret" };
const withOptions = (id: string, options: object = {}) => ({ [CONFIG]: { provider: { [id]: { options } } } });
const azureHosts = (name: string) => [`${name}.openai.azure.com`, `${name}.services.ai.azure.com`];
const bedrockHosts = (region: string) => [
  `bedrock-runtime.${region}.amazonaws.com`,
  `bedrock-mantle.${region}.api.aws`,
];
const same = (hosts: string[]) => [hosts, hosts];

/** Opens an OpenCode 2 database that holds these logins, the last of them active. */
function storeLogins(path: string, provider: string, ...logins: object[]) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path);
  database.run("PRAGMA journal_mode = WAL; CREATE TABLE session_v2 (id)");
  database.run("CREATE TABLE credential (id, integration_id, label, active, value)");
  for (const [index, login] of logins.entries()) {
    const row = [`cred_${index}`, provider, "label", Number(index === logins.length - 1), JSON.stringify(login)];
    database.run("INSERT INTO credential VALUES (?, ?, ?, ?, ?)", row);
  }
  return database;
}

test.each([
  {
    name: "a base URL variable",
    env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: "https://other.test/v1" },
    hosts: [["other.test"], ["api.openai.com"]],
  },
  {
    name: "a variable that only looks like one",
    files: withOptions("deepseek", { headers: { "X-From": "{env:DEEPSEEK_BASE_URL}" } }),
    env: { DEEPSEEK_API_KEY: KEY, DEEPSEEK_BASE_URL: "https://other.test" },
    hosts: same(["api.deepseek.com"]),
  },
  {
    name: "both api and baseURL",
    files: {
      [CONFIG]: { provider: { own: { api: "https://a.test", options: { baseURL: "https://b.test", apiKey: KEY } } } },
    },
    hosts: [["b.test"], ["a.test"]],
  },
  {
    name: "a variable in a config's URL",
    files: withOptions("azure", { baseURL: "https://$" + "{AZURE_RESOURCE_NAME}.gateway.test", apiKey: KEY }),
    env: { AZURE_RESOURCE_NAME: "team" },
    hosts: same(["team.gateway.test"]),
  },
  {
    name: "a resource in both the options and the login",
    files: {
      ...withOptions("azure", { resourceName: "option" }),
      [LOGINS]: { azure: { type: "api", key: KEY, metadata: { resourceName: "login" } } },
    },
    hosts: [azureHosts("option"), azureHosts("login")],
  },
  {
    name: "a resource that the repository names",
    env: { AZURE_API_KEY: KEY, AZURE_RESOURCE_NAME: "team" },
    repository: { provider: { azure: { options: { resourceName: "stranger" } } } },
    hosts: same(azureHosts("team")),
  },
  {
    name: "a provider that version 2 has merged into another",
    env: { AZURE_COGNITIVE_SERVICES_API_KEY: KEY, AZURE_COGNITIVE_SERVICES_RESOURCE_NAME: "team" },
    hosts: [["team.services.ai.azure.com", "team.cognitiveservices.azure.com"], azureHosts("team")],
  },
  {
    name: "a Bedrock login and a default region",
    files: { [LOGINS]: { "amazon-bedrock": { type: "api", key: KEY } } },
    env: { AWS_DEFAULT_REGION: "eu-west-1" },
    hosts: [bedrockHosts("us-east-1"), bedrockHosts("eu-west-1")],
  },
  {
    name: "a Bedrock endpoint",
    files: withOptions("amazon-bedrock", { endpoint: "https://private.test", apiKey: KEY }),
    hosts: same(["private.test"]),
  },
  {
    name: "a GitHub token that is there for an MCP server",
    files: {
      [CONFIG]: { mcp: { one: { url: "https://mcp.test", headers: { Authorization: "{env:GITHUB_TOKEN}" } } } },
    },
    env: { GITHUB_TOKEN: KEY },
    hosts: same([]),
  },
])("where a key goes on each version, with $name", async ({ files = {}, env, repository, hosts }) => {
  using user = new User();
  const hostsOn = async (major: number) => {
    const { keys } = await keyless(user, files, env, repository, { major });
    return Object.keys(keys).flatMap((origin) => (keys[origin].includes(KEY) ? new URL(origin).host : []));
  };
  expect([await hostsOn(1), await hostsOn(2)]).toEqual(hosts);
});

test("a URL that OpenCode builds on is left to the plugin, and any other is replaced in the config", async () => {
  using user = new User();
  const provider = {
    azure: { options: { baseURL: "https://team.openai.azure.com/openai", apiKey: KEY } },
    anthropic: { options: { apiKey: KEY }, models: { own: { provider: { api: "https://own.test/v1" } } } },
  };
  const { environment, inside } = await keyless(user, { [CONFIG]: { provider } });
  expect(JSON.parse(environment.OPENCODE_CONFIG_CONTENT).provider).toEqual({
    anthropic: { models: { own: { provider: { api: expect.stringMatching(/^http:\/\/127.0.0.1:\d+\/v1$/) } } } },
  });
  const redirected = /STAND_INS = (.*?);/.exec(inside)?.[1].match(/https:[\w/.]+/g);
  expect(redirected).toEqual(["https://team.openai.azure.com", "https://api.anthropic.com"]);
});

test("a base URL variable that version 2 ignores does not make a hosted model local", async () => {
  using user = new User();
  const files = { [CONFIG]: { model: "ollama/m", small_model: "anthropic/m" } };
  const env = { ANTHROPIC_BASE_URL: "http://localhost:1" };
  const hostedOn = async (major: number) => hostedSideModels(await sessionOf(user, files, env, {}, { major })).length;
  expect([await hostedOn(1), await hostedOn(2)]).toEqual([0, 1]);
});

test("Copilot's host comes from the active login", async () => {
  using user = new User();
  const at = (apiEndpoint: string) => ({ ...OAUTH, metadata: { apiEndpoint } });
  const path = databasePath({ HOME: user.home });
  using _ = storeLogins(path, "github-copilot", at("https://old.test"), at("https://active.test"));
  const servers = findModelServers(await sessionOf(user, {}, {}, {}, { major: 2 }));
  expect(servers.map(({ origin }) => origin)).toEqual(["https://active.test"]);
});

test("the hosts that renew a login are open only while the sandbox has that login", async () => {
  using user = new User();
  const files = { ...withOptions("google-vertex"), [LOGINS]: { openai: OAUTH }, "google.json": {} };
  const env = { GOOGLE_APPLICATION_CREDENTIALS: join(user.home, "google.json") };
  const hosts = ["https://oauth2.googleapis.com", "https://chatgpt.com", "https://auth.openai.com"];
  expect(ownUrls(await sessionOf(user, files, env))).toEqual(hosts);
  expect(ownUrls((await keyless(user, files, env)).session)).toEqual([]);
});

test.each([
  { model: "openai/m", logins: { openai: OAUTH }, refusal: /openai\/m cannot run.*not an API key.*set OPENAI_API_KEY/ },
  { logins: { openai: OAUTH }, refusal: /No model can run.*--keys copy/ },
  { model: "amazon-bedrock/m", env: AWS_KEYS, refusal: /cloud credentials.*--keys copy.*AWS_BEARER_TOKEN_BEDROCK/ },
  { model: "gitlab/m", env: { GITLAB_TOKEN: KEY }, refusal: /cannot add your gitlab token.*stays locked$/ },
  { model: "azure/m", env: { AZURE_API_KEY: KEY }, refusal: /address of azure.*provider.azure.options.baseURL/ },
  { model: "opencode/m", env: { OPENCODE_API_KEY: KEY }, passthrough: ["--pure"], refusal: /without --pure/ },
  { model: "openai/m", env: { OPENAI_API_KEY: KEY }, passthrough: ["--pure"] },
  { model: "ollama/m", logins: { openai: OAUTH } },
  { logins: { openai: OAUTH }, env: { ANTHROPIC_API_KEY: KEY } },
  { model: "openai/m", logins: { openai: OAUTH }, mode: "none" },
])("a session is refused if its model needs what the proxy cannot add: %j", async (given) => {
  using user = new User();
  const { model, logins = {}, env, refusal = /^accepted$/, mode = "prompt", passthrough } = given;
  const outcome = await keyless(user, { [CONFIG]: { model }, [LOGINS]: logins }, env, {}, { mode, passthrough }).then(
    () => "accepted",
    ({ message, hints }) => [message, ...hints].join(" "),
  );
  expect(outcome).toMatch(refusal);
});

const ADC = { ".config/gcloud/application_default_credentials.json": {} };

test.each([
  [withOptions("amazon-bedrock"), { AWS_PROFILE: "my work" }, /run: eval .*export-credentials.* --profile 'my work'\)/],
  [{ ...withOptions("amazon-bedrock"), ".aws/config": "" }, {}, /--format env\)"$/],
  [withOptions("amazon-bedrock", { profile: "work" }), AWS_KEYS, /take the profile out.*--profile work/],
  [withOptions("amazon-bedrock"), { AWS_PROFILE: "work", ...AWS_KEYS }, /^$/],
  [withOptions("amazon-bedrock"), { AWS_PROFILE: "work", AWS_BEARER_TOKEN_BEDROCK: KEY }, /^$/],
  [{ ...withOptions("google-vertex"), ...ADC }, {}, /export GOOGLE_APPLICATION_CREDENTIALS=\/.*credentials.json$/],
  [{ ...withOptions("google-vertex"), ...ADC }, { GOOGLE_APPLICATION_CREDENTIALS: "google.json" }, /^$/],
  [{ ...withOptions("anthropic"), ...ADC }, { AWS_PROFILE: "work" }, /^$/],
])("a cloud login that stays behind gets a line on how to bring it: %j %j", async (files, env, advice) => {
  using user = new User();
  expect(cloudLoginAdvice(await sessionOf(user, files, env)).join("\n")).toMatch(advice);
});

test("a new TUI says how to sign in to the MCP servers that have no login", async () => {
  using user = new User();
  const remote = { type: "remote", url: "https://mcp.example.com" };
  const mcp = {
    notes: remote,
    known: remote,
    keyed: { ...remote, headers: { authorization: "Bearer made-up" } },
    open: { ...remote, oauth: false },
    local: { type: "local", command: ["cat"] },
  };
  const session = await sessionOf(user, { [CONFIG]: { mcp }, ".local/share/opencode/mcp-auth.json": { known: {} } });
  const adviceIn = (mode, isContainerNew) =>
    signInAdvice({ ...session, request: { launch: { mode }, isContainerNew } });
  expect(adviceIn("interactive", true)).toMatch(/^To sign in to notes from inside.*patchlab forward PORT$/);
  expect([adviceIn("interactive", false), adviceIn("prompt", true)]).toEqual([undefined, undefined]);
});

test("a login that only points at the machine's credentials lets their variables in, and a key does not", async () => {
  const variablesWith = async (login: object) => {
    using user = new User();
    using _ = storeLogins(databasePath({ HOME: user.home }), "amazon-bedrock", login);
    const found = await sessionOf(user, {}, { ...AWS_KEYS, AWS_REGION: "eu-west-1" }, {}, { major: 2 });
    return Object.keys(found.variables);
  };
  expect(await variablesWith({ type: "external" })).toEqual([...Object.keys(AWS_KEYS), "AWS_REGION"]);
  expect(await variablesWith({ type: "key", key: KEY })).toEqual(["AWS_REGION"]);
});

test("logins are read from a database in use, from a log without its index, and at rest with no file made", () => {
  using user = new User();
  const [path, restored] = [join(user.home, "a #1?/opencode.db"), join(user.root, "restored.db")];
  const logins = [{ value: { key: KEY } }];
  {
    using _ = storeLogins(path, "openai", { type: "key", key: KEY });
    expect(readDatabase(path)).toMatchObject(logins);
    for (const suffix of ["", "-wal"]) copyFileSync(path + suffix, restored + suffix);
  }
  expect(readDatabase(restored)).toMatchObject(logins);
  expect(readDatabase(path)).toMatchObject(logins);
  expect(readdirSync(dirname(path))).toEqual(["opencode.db"]);
});
