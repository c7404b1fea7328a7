// The certificate authorities that the host trusts beyond the usual ones, such as a company's.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "./process.ts";
import { readWhole } from "./read-file.ts";

/** Each names a file of certificates, for one family of programs. */
export const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
  "AWS_CA_BUNDLE",
];

/** Where an administrator adds authorities on Debian and Alpine, Fedora, and Arch. */
const SYSTEM_FOLDERS = [
  "/usr/local/share/ca-certificates",
  "/etc/pki/ca-trust/source/anchors",
  "/etc/ca-certificates/trust-source/anchors",
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** As PEM, one in each text. */
export function ownCertificates(env: Environment): string[] {
  const installed = SYSTEM_FOLDERS.filter(existsSync).flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  const found = [...CA_VARIABLES.flatMap((name) => env[name] || []), ...installed]
    .filter((path) => existsSync(path) && statSync(path).isFile())
    // Such a file may hold a private key too.
    .flatMap((path) => readWhole(path).toString().match(CERTIFICATE) ?? []);
  if (found.length === 0) return [];
  const usual = new Set(usualCertificates().map(withoutSpace));
  const distinct = new Map(found.map((pem) => [withoutSpace(pem), pem.replaceAll("\r", "")]));
  return [...distinct].flatMap(([key, pem]) => (usual.has(key) ? [] : pem)).sort();
}

/** The usual authorities and the host's own, as PEM. Nothing when the host has none of its own. */
export function certificateBundle(env: Environment): string | undefined {
  const own = ownCertificates(env);
  return own.length > 0 ? `${[...own, ...usualCertificates()].join("\n")}\n` : undefined;
}

function usualCertificates(): readonly string[] {
  // Loaded only here, as it would slow the start of every sandbox.
  return process.getBuiltinModule("node:tls").rootCertificates;
}

function withoutSpace(pem: string): string {
  return pem.replace(/\s/g, "");
}
