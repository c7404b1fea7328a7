// What an owner last wrote into a folder. Paths are relative and the record sits inside the folder,
// so it stays true when the folder is committed, cloned or moved.
import { createHash } from "node:crypto";
import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";

/** Relative path to the fingerprint of what we wrote there. */
export type Fingerprints = ReadonlyMap<string, string>;

/** The folder, inside a target folder, that holds the records. */
export const RECORD_FOLDER = ".patchlab";

const FORMAT_VERSION = 1;

// A record may arrive with a cloned repository, and must not reach outside its folder.
const InnerPath = v.pipe(
  v.string(),
  v.check((path) => path.split("/").every((part) => !["", ".", ".."].includes(part)), "a path leaves the folder"),
);
const Versioned = v.pipe(v.string(), v.parseJson(), v.looseObject({ format_version: v.number() }));
const Listing = v.object({ files: v.record(InnerPath, v.string()) });

export function recordPath(folder: string, owner: string): string {
  return join(folder, RECORD_FOLDER, "owned", `${owner}.json`);
}

/** Ignores a BOM and CRLF, which editors and `core.autocrlf` add without anybody editing. */
export function fingerprint(content: string): string {
  return createHash("sha256").update(normalised(content)).digest("hex");
}

export function parseRecord(path: string, text: string | undefined): Fingerprints {
  if (text === undefined) return new Map();
  const record = v.safeParse(Versioned, normalised(text));
  if (!record.success) throw damaged(path, record.issues[0].message);
  if (record.output.format_version > FORMAT_VERSION) {
    throw new PatchlabError(`${path} was written by a newer patchlab`, { hints: ["Upgrade patchlab"] });
  }
  const listing = v.safeParse(Listing, record.output);
  if (!listing.success) throw damaged(path, listing.issues[0].message);
  return new Map(Object.entries(listing.output.files));
}

/** An owner without files has no record. */
export function formatRecord(fingerprints: Fingerprints): string | undefined {
  if (fingerprints.size === 0) return undefined;
  const files = Object.fromEntries([...fingerprints].sort(([a], [b]) => (a < b ? -1 : 1)));
  return `${JSON.stringify({ format_version: FORMAT_VERSION, files }, null, 2)}\n`;
}

function normalised(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

function damaged(path: string, reason: string): PatchlabError {
  return new PatchlabError(`${path} is damaged: ${reason}`, {
    hints: ["Repair it, or delete it: files that differ from patchlab's then count as yours"],
  });
}
