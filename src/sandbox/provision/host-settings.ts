// What programs in a container get of the host's settings: its certificate authorities, web proxy and time zone.
import { existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { CA_VARIABLES, certificateBundle } from "../../support/certificates.ts";
import { FileSet } from "../../support/file-set.ts";
import type { Environment } from "../../support/process.ts";
import { readWhole } from "../../support/read-file.ts";
import { proxyVariables, readWebProxy } from "../../support/web-proxy.ts";
import type { Delivery } from "../../tools/session.ts";
import type { NetworkRecord } from "../state/record.ts";

/** From the container's home. `enter.sh` knows the second. */
const CA_BUNDLE = ".patchlab/certificates.pem";
const ZONE_FILE = ".patchlab/localtime";

export interface WebAccess {
  readonly mode: NetworkRecord["mode"];
  /** The sandbox's own web proxy. It adds the login of the host's, so that never enters the container. */
  readonly url?: string;
  /** Names that lead to the container's own loopback, and so need no proxy. */
  readonly localNames?: readonly string[];
}

export function networkSettings(home: string, access: WebAccess, env: Environment = process.env): Delivery {
  const { url } = access;
  const files = new FileSet();
  const bundle = certificateBundle(env);
  if (bundle) files.set(CA_BUNDLE, { content: bundle });
  const environment = {
    ...Object.fromEntries(bundle ? CA_VARIABLES.map((name) => [name, posix.join(home, CA_BUNDLE)]) : []),
    ...(url ? { ...variablesFor(url, access, env), NODE_USE_ENV_PROXY: "1" } : {}),
  };
  return { files, replaces: [], environment };
}

function variablesFor(url: string, { mode, localNames = [] }: WebAccess, env: Environment): Record<string, string> {
  // What the host or the engine exempts would find no network in a locked sandbox.
  if (mode === "locked") return proxyVariables({ http: url, https: url }, localNames.join(","));
  const { urls, exempt } = readWebProxy(env);
  return proxyVariables(
    Object.fromEntries(Object.keys(urls).map((scheme) => [scheme, url])),
    [exempt, ...localNames].filter(Boolean).join(","),
  );
}

/** By name, and as a file for images that have no zone data. */
export function timeZone(env: Environment = process.env): Delivery {
  const files = new FileSet();
  const given = env.TZ?.replace(/^:/, "");
  const path = given ? resolve("/usr/share/zoneinfo", given) : "/etc/localtime";
  if (existsSync(path) && statSync(path).isFile()) files.set(ZONE_FILE, { content: readWhole(path) });
  const name = given && !given.startsWith("/") ? given : files.size > 0 && zoneNameOf(path);
  return { files, replaces: [ZONE_FILE], environment: name ? { TZ: name } : {} };
}

function zoneNameOf(path: string): string {
  const target = lstatSync(path).isSymbolicLink() ? readlinkSync(path) : path;
  return /zoneinfo\/(.+)/.exec(target)?.[1] ?? "localtime";
}
