// What OpenCode's code knows of a provider and its catalogue does not, and our own judgement of each variable.
import type { ProviderFacts } from "../../src/adapters/opencode/providers/facts.ts";

/** Each field takes the place of what the catalogue says. */
export interface Addition extends Partial<Omit<ProviderFacts, "origins">> {
  /** These come after the catalogue's. */
  readonly moreUrls?: readonly string[];
}

/** Their variables open more than models. */
export const GENERAL_PROVIDERS = `
  amazon-bedrock clarifai cloudflare-ai-gateway cloudflare-workers-ai databricks digitalocean github-copilot gitlab
  google-vertex google-vertex-anthropic hetzner huggingface infomaniak modal ovhcloud salad-cloud sap-ai-core scaleway
  snowflake-cortex stackit vultr wandb watsonx
`
  .trim()
  .split(/\s+/);

const GOOGLE_CLOUD: Addition = {
  cloud: "google",
  keys: ["GOOGLE_VERTEX_API_KEY"],
  otherSecrets: ["GOOGLE_APPLICATION_CREDENTIALS"],
  settings: [
    "GOOGLE_VERTEX_PROJECT",
    "GOOGLE_CLOUD_PROJECT",
    "GCP_PROJECT",
    "GCLOUD_PROJECT",
    "GOOGLE_VERTEX_LOCATION",
    "GOOGLE_CLOUD_LOCATION",
    "VERTEX_LOCATION",
  ],
  // An API key is served at the global address, whatever the location.
  moreUrls: ["https://${GOOGLE_VERTEX_ENDPOINT}", "https://aiplatform.googleapis.com"],
  loginUrls: ["https://oauth2.googleapis.com"],
};

export const ADDITIONS: Readonly<Record<string, Addition>> = {
  "amazon-bedrock": {
    cloud: "aws",
    keys: ["AWS_BEARER_TOKEN_BEDROCK"],
    otherSecrets: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    settings: ["AWS_REGION", "AWS_DEFAULT_REGION"],
  },
  anthropic: { baseUrl: "https://api.anthropic.com/v1", urlVariable: "ANTHROPIC_BASE_URL" },
  "azure-cognitive-services": {
    moreUrls: ["https://${AZURE_COGNITIVE_SERVICES_RESOURCE_NAME}.cognitiveservices.azure.com"],
    version2Id: "azure",
  },
  "cloudflare-ai-gateway": { needsRealKey: true },
  // The token is one for all of GitHub, and is often there for an MCP server.
  "github-copilot": { keys: [], otherSecrets: ["GITHUB_TOKEN"], baseUrl: undefined },
  gitlab: { needsRealKey: true, moreUrls: ["https://cloud.gitlab.com"] },
  google: { baseUrl: "https://generativelanguage.googleapis.com/v1beta" },
  "google-vertex": GOOGLE_CLOUD,
  "google-vertex-anthropic": { ...GOOGLE_CLOUD, version2Id: "google-vertex" },
  ollama: { baseUrl: "http://127.0.0.1:11434/v1" },
  openai: {
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    loginUrls: ["https://chatgpt.com", "https://auth.openai.com"],
  },
  "sap-ai-core": { needsRealKey: true },
  vllm: { baseUrl: "http://127.0.0.1:8000/v1" },
  watsonx: { needsRealKey: true },
  xai: { baseUrl: "https://api.x.ai/v1", loginUrls: ["https://auth.x.ai"] },
};
