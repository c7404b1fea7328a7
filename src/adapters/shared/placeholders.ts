// `--keys host`: what a sandbox gets in the place of a credential.

import { SHORTEST_CREDENTIAL } from "../../support/fingerprints.ts";
import { contentHash } from "../../support/hash.ts";
import type { Delivery } from "../../tools/session.ts";

/** Returns a text with each known credential replaced. */
export type Hide = (text: string) => string;

export const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

/** From the credential's name, so that a running agent's placeholder holds when other credentials come and go. */
export function placeholderFor(name: string, place = 0): string {
  return `patchlab-placeholder-${contentHash([name, place]).slice(0, 12)}-key`;
}

/** Changes the delivery's files in place. */
export function hideInDelivery(delivery: Delivery, hide: Hide): Delivery {
  const { files, environment } = delivery;
  for (const [path, file] of files) {
    const bytes = Buffer.from(file.content).toString("latin1");
    files.set(path, { ...file, content: Buffer.from(hide(bytes), "latin1") });
  }
  return {
    ...delivery,
    environment: Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, hide(value)])),
  };
}

/** What people write where a server wants no key, and switches whose name only sounds secret. */
const NO_KEY = /^(.|x+|none|empty|n\/?a|dummy|local|ollama|vllm|true|false)$/i;

/** Replacing it would hit other text too, so it is copied in. */
export function isTooShortToHide(value: string): boolean {
  return value.length < SHORTEST_CREDENTIAL && !NO_KEY.test(value);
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
