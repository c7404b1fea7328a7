// `--keys host`: takes the credentials out of the files and variables on their way into the container.
import { stripComments } from "jsonc-parser";
import type { Delivery } from "../../../tools/session.ts";
import type { HostConfig } from "../config/host-config.ts";
import { loginFiles } from "./find.ts";

/** Returns a text with each known credential replaced. */
export type Hide = (text: string) => string;

const BARE_PLACEHOLDER = /^\s*(patchlab-placeholder-\w+-key\s*)?$/;

/** Changes the delivery's files in place. */
export function scrubDelivery(delivery: Delivery, host: HostConfig, hide: Hide): Delivery {
  const { files, environment } = delivery;
  // Emptied, because a missing file that the config names is fatal.
  for (const path of opaqueFiles(host, hide)) files.set(path, { content: "" });
  // A key that is commented out is a key all the same.
  for (const path of host.documents.flatMap(({ stagedPath }) => stagedPath ?? []))
    files.set(path, { content: stripComments(files.text(path) ?? "{}") });
  for (const [path, file] of files) {
    const bytes = Buffer.from(file.content).toString("latin1");
    files.set(path, { ...file, content: Buffer.from(hide(bytes), "latin1") });
  }
  return {
    ...delivery,
    environment: Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, hide(value)])),
  };
}

/** The staged files that may hold credentials we do not know. One with nothing but a known key counts as that key. */
export function opaqueFiles(host: HostConfig, hide: Hide): string[] {
  return loginFiles(host).filter((path) => !BARE_PLACEHOLDER.test(hide(host.files.text(path) ?? "")));
}

/** Replaces each value as it is, as JSON spells it, and as its UTF-8 bytes read one by one. The longest goes first. */
export function replacer(pairs: readonly (readonly [string, string])[]): Hide {
  const spellings = new Map(
    pairs.flatMap(([value, replacement]) =>
      [value, JSON.stringify(value).slice(1, -1)]
        .flatMap((spelling) => [spelling, Buffer.from(spelling).toString("latin1")])
        .map((spelling) => [spelling, replacement] as const),
    ),
  );
  if (spellings.size === 0) return (text) => text;
  const longestFirst = [...spellings.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((spelling) => RegExp.escape(spelling)).join("|"), "g");
  return (text) => text.replace(pattern, (found) => spellings.get(found) ?? "");
}
