import * as v from "valibot";
import { buildDelivery } from "../../src/adapters/opencode/config/delivery.ts";
import { hideKeys } from "../../src/adapters/opencode/credentials/host-keys.ts";
import { dialectOf } from "../../src/adapters/opencode/dialects/versions.ts";
import { readSessionConfig } from "../../src/adapters/opencode/session-config.ts";
import { OpenCodeSettings } from "../../src/adapters/opencode/settings.ts";
import { NO_EVENTS } from "./app.ts";
import type { User } from "./user.ts";
import { writeFiles } from "./user.ts";

export const CONFIG = ".config/opencode/opencode.json";
export const LOGINS = ".local/share/opencode/auth.json";
const NO_EXTRAS = { defaultFiles: {}, forcedFiles: {}, defaultConfig: {}, environment: {} };

/** What patchlab learns of a user with these files and variables. `repository` is the project's OpenCode config. */
export function sessionOf(
  user: User,
  files: Parameters<typeof writeFiles>[1],
  env: object = {},
  repository: object = {},
  { major = 1, mode = "none", passthrough = [] as string[] } = {},
) {
  writeFiles(user.home, files);
  const readFiles = async () => new Map([["opencode.json", JSON.stringify(repository)]]);
  const project = { hostRoot: user.project, containerRoot: "/w", folder: "", readFiles };
  const request = { launch: { mode, passthrough }, project, stagingFolder: user.root } as const;
  const settings = v.parse(OpenCodeSettings, { copy_secret_files: true });
  return readSessionConfig(
    request,
    { settings, dialect: dialectOf(`${major}.0.0`), events: NO_EVENTS },
    { HOME: user.home, ...env },
  );
}

/** The same user's sandbox under `--keys host`. */
export async function keyless(...args: Parameters<typeof sessionOf>) {
  const hidden = hideKeys(await sessionOf(...args));
  const standIn = (origin: string) => {
    const index = hidden.modelServers.findIndex((server) => server.origin === origin);
    return index < 0 ? undefined : `http://127.0.0.1:${9000 + index}`;
  };
  const delivery = await buildDelivery(hidden.session, NO_EXTRAS, {
    isLocked: true,
    addressOf: () => undefined,
    standIn,
  });
  const { files, environment } = hidden.scrub(delivery);
  const inside = JSON.stringify([
    [...files.keys()].map((path) => files.text(path)),
    environment,
    hidden.session.logins,
  ]);
  const keys = hidden.modelServers.map(({ origin, keys }) => [origin, [...new Set(keys.map(({ value }) => value))]]);
  return { ...hidden, inside, environment, keys: Object.fromEntries(keys) };
}
