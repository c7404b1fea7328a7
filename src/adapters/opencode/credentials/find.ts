// Finds the credentials in what a sandbox would get from the host.

import { basename, resolve } from "node:path";
import { readText } from "../../../support/files.ts";
import { looksLikeToken, secretsInFile, withoutScheme } from "../../../support/secrets.ts";
import { isSecretFile } from "../../../workspace/scope.ts";
import type { Credential } from "../../shared/credentials.ts";
import { locateCredentials } from "../../shared/credentials.ts";
import { textsIn } from "../../shared/json.ts";
import type { HostConfig } from "../config/host-config.ts";
import type { Layer } from "../config/layers.ts";
import type { SessionConfig } from "../session-config.ts";

const PLACEHOLDER = /\{file:(?:\{env:[^}]*\}|[^}])+\}|\{env:[^}]+\}/;
/** Where plugins keep logins, and backups keep older keys. */
const LOGIN_FILE =
  /^(\.env(\..*)?|\.npmrc|.*(auth|accounts|credentials|secrets|tokens)\.json|.*\.(pem|key|bak|backup))$/;

export async function stagedCredentials({ variables, logins, host }: SessionConfig): Promise<string[]> {
  const located = [
    ...[variables, logins.accounts, logins.mcp].flatMap(locateCredentials),
    ...host.documents.flatMap(configCredentials),
  ];
  const serviceAccount = variables.GOOGLE_APPLICATION_CREDENTIALS;
  const texts = [
    ...loginFiles(host).map((path) => host.files.text(path)),
    serviceAccount && (await readText(serviceAccount).catch(() => undefined)),
  ];
  return [...located.map(({ value }) => value), ...texts.flatMap((text) => secretsInFile(text ?? ""))];
}

/** The staged files that are there to hold credentials. */
export function loginFiles(host: HostConfig): string[] {
  const { GOOGLE_APPLICATION_CREDENTIALS: named } = host.env;
  const isLogin = (path: string): boolean =>
    isSecretFile(path) ||
    LOGIN_FILE.test(basename(path)) ||
    (named !== undefined && path === host.stagedPath(resolve(named)));
  return [...host.files.keys()].filter((path) => isLogin(path) && !path.includes("/node_modules/"));
}

/** Besides those that are marked, what the user has kept out of the file with `{env:}` or `{file:}`, where a credential can go. */
export function configCredentials({ config, values }: Pick<Layer, "config" | "values">): Credential[] {
  const filled = [...textsIn(values)];
  const keptOut = [...textsIn(config)].flatMap(({ path, text }, index) => {
    const isHeader = path.at(-2) === "headers";
    if (!isHeader && !/^(mcp|providers?|plugins?)$/.test(path[0] ?? "")) return [];
    return fillings(text, filled[index]?.text ?? "")
      .filter((value) => isHeader || looksLikeToken(value))
      .map((value) => ({ path, value }));
  });
  return [...locateCredentials(values), ...keptOut];
}

/** What took the place of each placeholder. */
function fillings(written: string, filled: string): string[] {
  const pattern = written.split(PLACEHOLDER).map(RegExp.escape).join("(.*)");
  const [, ...parts] = new RegExp(`^${pattern}$`, "s").exec(filled) ?? [];
  return parts.map(withoutScheme).filter(Boolean);
}
