// Warns about the parts of the user's configuration that do not reach the sandbox.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { nameList } from "../../../support/text.ts";
import { foldersDownTo } from "../../../workspace/git/paths.ts";
import type { SessionConfig } from "../session-config.ts";
import { placeholderVariables } from "./environment.ts";
import { CONFIG_NAMES } from "./layers.ts";

export function warnOfWhatStaysBehind(
  { host, layers, request, variables, events }: SessionConfig,
  unreadable: readonly string[],
): void {
  if (unreadable.length > 0)
    events.warn(`Your OpenCode configuration refers to files that cannot be read: ${nameList(unreadable)}`);
  if (host.withheld.length > 0) {
    events.info(
      `Withheld as secret from your OpenCode configuration: ${nameList(host.withheld)}`,
      "To bring them in, set tool_configuration.opencode.copy_secret_files in ~/.patchlab/configuration.yaml",
    );
  }

  const { hostRoot, folder } = request.project;
  const projectConfigs = foldersDownTo(folder)
    .flatMap((parent) => [parent, posix.join(parent, ".opencode")])
    .flatMap((parent) => CONFIG_NAMES.map((name) => posix.join(parent, name)))
    .filter((path) => existsSync(join(hostRoot, path)) && !layers.some(({ source }) => source === path));
  const managed = ["/etc/opencode", "/Library/Application Support/opencode"].filter((path) => existsSync(path));
  const absent = [...projectConfigs, ...managed];
  if (absent.length > 0) events.warn(`This OpenCode configuration does not reach the sandbox: ${nameList(absent)}`);

  const asked = layers.flatMap(({ isTrusted, config }) =>
    isTrusted ? [] : placeholderVariables(JSON.stringify(config)),
  );
  const withheld = [...new Set(asked)].filter((name) => host.env[name] && !(name in variables) && name !== "HOME");
  if (withheld.length > 0) {
    events.warn(
      `Only the repository's config asks for ${nameList(withheld)}, so it is not forwarded`,
      "To forward a variable, use it in your own OpenCode config, or set it in ~/.patchlab/configuration.yaml",
    );
  }
}
