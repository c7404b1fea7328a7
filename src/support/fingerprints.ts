import { createHash } from "node:crypto";

/** Enough to recognise a credential in other data, and too little to recover it. */
export interface Fingerprint {
  readonly start: string;
  readonly length: number;
  readonly sha256: string;
}

export const REDACTED = "[credential]";
export const SHORTEST_CREDENTIAL = 8;
// Local model servers ignore the key, so configs hold words that also turn up in honest work.
const PLACEHOLDER = /^(sk-)?(lm-?studio|llama[.-]?cpp|not?[-_]?(needed|required|key.*)|placeholder|dummy.*|anything)$/i;

export function fingerprintsOf(credentials: readonly string[]): Fingerprint[] {
  return [...new Set(credentials.map((credential) => credential.trim()))]
    .filter((credential) => credential.length >= SHORTEST_CREDENTIAL && !PLACEHOLDER.test(credential))
    .map((credential) => Buffer.from(credential))
    .map((bytes) => ({
      start: bytes.toString("hex", 0, Math.min(6, Math.floor(bytes.length / 3))),
      length: bytes.length,
      sha256: digest(bytes),
    }));
}

/** The credentials that occur in `data`. */
export function findCredentials(data: Buffer, fingerprints: readonly Fingerprint[]): string[] {
  return fingerprints.flatMap(({ start, length, sha256 }) => {
    const needle = Buffer.from(start, "hex");
    for (let at = data.indexOf(needle); at !== -1; at = data.indexOf(needle, at + 1)) {
      const candidate = data.subarray(at, at + length);
      if (digest(candidate) === sha256) return [candidate.toString()];
    }
    return [];
  });
}

/** The longest goes first, as one credential may be a part of another. */
export function redactCredentials(text: string, fingerprints: readonly Fingerprint[]): string {
  return findCredentials(Buffer.from(text), fingerprints)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, credential) => rest.replaceAll(credential, REDACTED), text);
}

function digest(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}
