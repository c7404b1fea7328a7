// The providers that OpenCode knows by name. A locked sandbox must send them what OpenCode on the host does.

import { expect, test } from "bun:test";
import type { ModelRequest, Reply } from "../../scripts/scripted-model.ts";
import { HOSTS, hostedProviders } from "../helpers/hosted.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";

const CONFIG = ".config/opencode/opencode.json";
const LOGINS = ".local/share/opencode/auth.json";

/** One launch reaches every model: the first hands a task to a sub-agent on each of the others. */
function delegate({ prompt, toolResults, toolNames }: ModelRequest): Reply {
  const count = /Delegate (\d+)/.exec(prompt)?.[1];
  if (prompt.includes("Just answer")) return { text: "Got 42" };
  if (!count) return toolResults.length === 0 ? { shell: "echo $((6 * 7))" } : { text: `Got ${toolResults}` };
  if (toolResults.length === Number(count)) return { text: `${toolResults.join().match(/Got 42/g)?.length} answered` };
  const agent = `helper${toolResults.length}`;
  // Commands take time, so only the first three of many run one.
  const task = {
    description: "Help",
    prompt: toolResults.length < 3 && Number(count) > 3 ? "Run a command" : "Just answer",
  };
  return toolNames.includes("task")
    ? { tool: "task", input: { ...task, subagent_type: agent } }
    : { tool: "subagent", input: { ...task, agent } };
}

/** Gives the user a sub-agent on each model, and plays the providers. */
async function withHelpers(user: SandboxUser, config: object, models: string[]) {
  const hosted = await hostedProviders(HOSTS, user.model);
  const agent = Object.fromEntries(models.map((model, index) => [`helper${index}`, { mode: "subagent", model }]));
  user.writeHome({ [CONFIG]: { model: "anthropic/claude-sonnet-4-5", snapshot: false, agent, ...config } });
  Object.assign(user.env, hosted.env, { ANTHROPIC_API_KEY: "real-anthropic" });
  return hosted;
}

test.each(MAJORS)("each key goes from locked OpenCode %d to where it goes from the host", async (major) => {
  await using user = await SandboxUser.start(major, delegate);
  Object.assign(user.env, {
    ANTHROPIC_BASE_URL: "https://gateway.test/v1",
    OPENAI_API_KEY: "real-openai",
    GOOGLE_GENERATIVE_AI_API_KEY: "real-google",
    OPENCODE_API_KEY: "real-opencode",
    AWS_BEARER_TOKEN_BEDROCK: "real-bedrock",
    AWS_REGION: "eu-west-3",
    AI_GATEWAY_API_KEY: "real-vercel",
  });
  // Version 1 gives the Claude models at Azure only the key of a login.
  const azure = { type: "api", key: "real-azure", metadata: { resourceName: "team" } };
  if (major === 1) user.writeHome({ [LOGINS]: { azure } });
  else Object.assign(user.env, { AZURE_API_KEY: azure.key, AZURE_RESOURCE_NAME: "team" });
  const provider = { openrouter: { options: { apiKey: "real-openrouter" } } };
  const models = `openai/gpt-5 google/gemini-2.5-flash opencode/claude-sonnet-4-5
    openrouter/openai/gpt-5 opencode/gemini-3-flash opencode/gpt-5 azure/gpt-5 azure/claude-sonnet-4-5
    amazon-bedrock/global.anthropic.claude-sonnet-4-6 amazon-bedrock/openai.gpt-5.5
    vercel/anthropic/claude-sonnet-4.5`.split(/\s+/);
  using hosted = await withHelpers(user, { provider }, models);
  const input = `Delegate ${models.length}`;
  const host = await user.opencode(["run", "--auto", "--title=Test", ...(major === 2 ? ["--standalone"] : [])], {
    input,
  });
  const ofHost = hosted.takeRequests();
  const { stdout: answer, stderr } = await user.create("--network=locked", "-p", input);
  const requests = hosted.takeRequests();
  expect(requests, host.stderr + stderr).toEqual(ofHost);
  expect(requests).toHaveLength(models.length + 1);
  expect(requests).toContain(
    major === 1
      ? "POST gateway.test/v1/messages x-api-key: real-anthropic"
      : "POST api.anthropic.com/v1/messages?beta=true x-api-key: real-anthropic",
  );
  // The scripted model speaks neither Bedrock's own protocol nor that of Vercel, which only version 1 uses.
  expect(answer).toContain(`${models.length - (major === 1 ? 2 : 1)} answered`);
});

test.each(MAJORS)("with copied logins, locked OpenCode %d reaches the hosts that they lead to", async (major) => {
  await using user = await SandboxUser.start(major, delegate);
  const tokens = { type: "oauth", access: "real-copilot", refresh: "real-copilot", expires: 0 };
  const google = {
    type: "authorized_user",
    client_id: "id",
    client_secret: "real-secret",
    refresh_token: "real-renew",
  };
  user.writeHome({ "google.json": google });
  if (major === 1) user.writeHome({ [LOGINS]: { "github-copilot": { ...tokens, enterpriseUrl: "team.test" } } });
  else {
    const value = {
      ...tokens,
      methodID: "device",
      metadata: { apiEndpoint: "https://api.business.githubcopilot.com" },
    };
    const input = JSON.stringify([{ id: "cred_1", integrationID: "github-copilot", label: "a", active: true, value }]);
    await user.opencode(["auth", "import", "--standalone"], { input });
  }
  Object.assign(user.env, {
    AWS_ACCESS_KEY_ID: "MADEUPACCESSKEY",
    AWS_SECRET_ACCESS_KEY: "real-aws-secret",
    GOOGLE_APPLICATION_CREDENTIALS: `${user.home}/google.json`,
    GOOGLE_CLOUD_PROJECT: "project",
    GOOGLE_CLOUD_LOCATION: "eu",
  });
  const provider = { "amazon-bedrock": { options: { region: "eu-west-3" } } };
  const models = [
    "github-copilot/claude-sonnet-4.6",
    "amazon-bedrock/global.anthropic.claude-sonnet-4-6",
    "google-vertex/gemini-3.5-flash",
  ];
  using hosted = await withHelpers(user, { provider }, models);
  const { stderr } = await user.create("--network=locked", "--keys=copy", "-p", `Delegate ${models.length}`);
  const requests = hosted.takeRequests().map((line) => line.replace(/^POST ([^/]+)\S+/, "$1"));
  expect(requests.sort(), stderr).toEqual(
    [
      "aiplatform.eu.rep.googleapis.com authorization: Bearer google-token",
      "api.anthropic.com x-api-key: real-anthropic",
      "bedrock-runtime.eu-west-3.amazonaws.com authorization: AWS4-HMAC-SHA256 Credential=MADEUPACCESSKEY",
      `${major === 1 ? "copilot-api.team.test" : "api.business.githubcopilot.com"} authorization: Bearer real-copilot`,
    ].sort(),
  );
});

test("a Copilot login alone is refused before a locked sandbox is made", async () => {
  await using user = await SandboxUser.start(1);
  const login = { type: "oauth", access: "real-copilot", refresh: "real-copilot", expires: 0 };
  user.writeHome({ [CONFIG]: {}, [LOGINS]: { "github-copilot": login } });
  const { stderr, exitCode } = await user.create("--network=locked", "-p", "Hello");
  expect(stderr).toMatch(/your github-copilot login is not an API key.*--keys copy/s);
  expect([exitCode, user.archives(), await user.containers()]).toEqual([1, [], []]);
});
