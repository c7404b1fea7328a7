// Which of an agent's values are credentials, and what becomes of each.

import type { FileSet } from "../../support/file-set.ts";
import { fingerprintsOf } from "../../support/fingerprints.ts";
import { looksLikeToken, secretsInFile, secretsInVariables, withoutScheme } from "../../support/secrets.ts";
import type { PrepareRequest } from "../../tools/tool.ts";
import { isSecretFile } from "../../workspace/scope.ts";
import type { Credential } from "../shared/credentials.ts";
import { locateCredentials } from "../shared/credentials.ts";
import { textsIn } from "../shared/json.ts";
import type { Hide } from "../shared/placeholders.ts";
import { isTooShortToHide, replacer } from "../shared/placeholders.ts";
import { heldKeys } from "../shared/provider.ts";
import type { AgentConfig } from "./agent.ts";
import { referencesIn } from "./read-config.ts";

export interface CredentialPlan {
  /** Those that the sandbox gets. */
  readonly credentials: readonly string[];
  readonly leftOut: readonly string[];
  /** The names of those that are copied in, because replacing them would hit other text too. */
  readonly tooShort: readonly string[];
  readonly hide: Hide;
}

interface NamedCredential {
  readonly name: string;
  readonly value: string;
}

export function planCredentials(config: AgentConfig, files: FileSet, keys: PrepareRequest["keys"]): CredentialPlan {
  const providerKeys = config.provider?.keys ?? [];
  const others = [...inVariables(config), ...inSettings(config), ...inFiles(files)];
  const all = [...providerKeys, ...others];
  if (keys === "copy")
    return { credentials: all.map(({ value }) => value), leftOut: [], tooShort: [], hide: (text) => text };

  const held = new Map((config.provider ? heldKeys(config.provider) : []).map((key) => [key.value, key.placeholder]));
  const secrets = all.filter(({ value }) => fingerprintsOf([value]).length > 0);
  const isLeftOut = ({ name, value }: NamedCredential): boolean => !held.has(value) || name.startsWith("mcp.");
  return {
    credentials: [],
    leftOut: namesOf(secrets.filter(isLeftOut)),
    tooShort: namesOf(all.filter(({ value }) => isTooShortToHide(value))),
    hide: replacer(secrets.map(({ value }) => [value, held.get(value) ?? ""])),
  };
}

/** Whatever it is called, a variable counts when it goes into a header, or where a credential goes. */
function inVariables({ variables, settings, mcpServers }: AgentConfig): NamedCredential[] {
  const documents = [settings, mcpServers];
  const inHeaders = [...textsIn(documents)]
    .filter(({ path }) => path.some((key) => /headers$|^bearer_token/.test(key)))
    .map(({ path, text }) => ({ path, value: text }));
  const marked = [...inHeaders, ...locateCredentials(documents)].flatMap(({ path, value }) =>
    referencesIn(path, value),
  );
  return Object.entries(variables).flatMap(([name, text]) => {
    const values = marked.includes(name) ? [withoutScheme(text)] : secretsInVariables({ [name]: text });
    return values.map((value) => ({ name, value }));
  });
}

function inSettings({ settings, mcpServers, variables }: AgentConfig): NamedCredential[] {
  const values = { ...settings, mcp: mcpServers };
  const inServers = [...textsIn({ mcp: mcpServers })]
    .filter(({ path }) => /^env$|headers$/.test(path.at(-2) ?? ""))
    .map(({ path, text }) => ({ path, value: withoutScheme(text) }))
    .filter(({ value }) => looksLikeToken(value));
  const isReference = ({ path, value }: Credential): boolean =>
    referencesIn(path, value).some((name) => name in variables || name === value || /^\$\{?\w+\}?$/.test(value));
  return [...locateCredentials(values), ...inServers]
    .filter((credential) => !isReference(credential))
    .map(({ path, value }) => ({ name: path.join("."), value }));
}

/** Such a file is there only when the user has asked for it. */
function inFiles(files: FileSet): NamedCredential[] {
  return [...files.keys()]
    .filter((path) => isSecretFile(path) && !path.includes("/node_modules/"))
    .flatMap((name) => secretsInFile(files.text(name) ?? "").map((value) => ({ name, value })));
}

function namesOf(credentials: readonly NamedCredential[]): string[] {
  return [...new Set(credentials.map(({ name }) => name))];
}
