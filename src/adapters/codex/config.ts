// The user's Codex configuration.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../opencode/config-splice.ts";
import { UsageError } from "../../support/errors.ts";
import type { AgentConfig, ConfigSources } from "../agent/agent.ts";
import { takeFlag } from "../agent/flags.ts";
import { mergeConfigs, objectAt, textAt, without } from "../shared/json.ts";
import { chooseProvider } from "./provider.ts";

/** They run the host's programs, or need its installed plugins. */
const HOST_BOUND = ["notify", "plugins", "hooks"];
/** The container has its own, or gets them in another form. */
const REPLACED = [
  "projects",
  "marketplaces",
  "sqlite_home",
  "log_dir",
  "cli_auth_credentials_store",
  "mcp_oauth_credentials_store",
  "mcp_servers",
  "model_providers",
  "openai_base_url",
];

const FORCED: JsonObject = {
  check_for_update_on_startup: false,
  analytics: { enabled: false },
  // The daemon would first copy all of Codex into the home folder.
  features: { plugins: false, daemon_auto_start: false },
};

export async function readCodexConfig(sources: ConfigSources): Promise<AgentConfig> {
  const { folder, read } = sources;
  const { value: profile, rest: flags } = takeFlag(sources.flags, ["--profile", "-p"]);
  const own = mergeConfigs([await read(join(folder, "config.toml")), await readProfile(profile, sources)]);
  const { id, table, placeholders, ...login } = await chooseProvider(own, sources);
  const leftBehind = [
    ...HOST_BOUND.filter((key) => key in own),
    ...["hooks.json"].filter((name) => existsSync(join(folder, name))),
  ];
  return {
    // No other provider's table goes in, as it may hold a key.
    settings: { ...without(own, [...HOST_BOUND, ...REPLACED]), ...(table && { model_providers: { [id]: table } }) },
    mcpServers: objectAt(own, "mcp_servers"),
    ...login,
    model: textAt(own, "model"),
    leftBehind,
    instructions: existsSync(join(folder, "AGENTS.override.md")) ? "AGENTS.override.md" : "AGENTS.md",
    flags,
    write({ settings, mcpServers, variables, baseUrl = "", trustedFolders }) {
      const config = mergeConfigs([
        settings,
        FORCED,
        table ? { model_providers: { [id]: { base_url: baseUrl, supports_websockets: false } } } : {},
        {
          model_provider: id,
          mcp_servers: mcpServers,
          projects: Object.fromEntries(trustedFolders.map((path) => [path, { trust_level: "trusted" }])),
        },
      ]);
      return {
        files: { ".codex/config.toml": Bun.TOML.stringify(config) },
        environment: { ...variables, ...placeholders },
      };
    },
  };
}

async function readProfile(name: string | undefined, { folder, read }: ConfigSources): Promise<JsonObject> {
  if (name === undefined) return {};
  const path = join(folder, `${name}.config.toml`);
  if (!existsSync(path)) throw new UsageError(`Codex has no profile ${name}, as there is no ${path}`);
  return read(path);
}
