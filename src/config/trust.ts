// A repository's files may tighten what a sandbox gets. What widens it needs the user's approval, or a flag.

import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import type { Interaction } from "../support/events.ts";
import { readJson, writePrivateJson } from "../support/json.ts";
import { lock } from "../support/lock.ts";
import { stateFolder } from "../support/paths.ts";

export type TrustFlag = "allow-untrusted-manifests" | "allow-untrusted-default-tool";

/** What one of a repository's files asks for. */
export interface Permission {
  readonly path: string;
  readonly text: string;
  /** What will happen, one line each. */
  readonly effects: readonly string[];
  readonly flag: TrustFlag;
}

const TrustFile = v.object({ formatVersion: v.literal(1), trusted: v.record(v.string(), v.string()) });

/** Asks once about all that is new or has changed. A flag allows it for this run, and is not remembered. */
export async function requireTrust(
  permissions: readonly Permission[],
  flags: readonly TrustFlag[],
  { events, confirm }: Interaction,
): Promise<void> {
  const open = await openPermissions(permissions, flags);
  if (open.length === 0) return;

  const trusted = await readTrusted();
  const question = open.flatMap((permission) => [
    `${permission.path} ${trusted[keyOf(permission)] ? "has changed, and wants to" : "wants to"}:`,
    // Each on one line and with nothing invisible, so that a file cannot dress up the question.
    ...permission.effects.map(
      (effect) => `  - ${effect.replace(/[\p{Cc}\p{Cf}]/gu, (code) => encodeURIComponent(code))}`,
    ),
  ]);
  if (!confirm) {
    const names = [...new Set(open.map(({ flag }) => `--${flag}`))].join(" ");
    throw new PatchlabError(`The repository is not trusted. ${question.join("\n")}`, {
      hints: [`Allow that with ${names}`],
    });
  }
  events.info(question.join("\n"));
  if (!(await confirm("Allow that, now and until these files change?")))
    throw new PatchlabError("The repository is not trusted");

  using _held = await lock(join(stateFolder(), "locks/trust"));
  const added = Object.fromEntries(open.map((permission) => [keyOf(permission), hashOf(permission)]));
  await writePrivateJson(trustPath(), { formatVersion: 1, trusted: { ...(await readTrusted()), ...added } });
}

/** Those that neither a flag nor an earlier answer allows. */
export async function openPermissions(
  permissions: readonly Permission[],
  flags: readonly TrustFlag[],
): Promise<Permission[]> {
  const unflagged = permissions.filter(({ flag, effects }) => effects.length > 0 && !flags.includes(flag));
  const trusted = unflagged.length > 0 ? await readTrusted() : {};
  return unflagged.filter((permission) => trusted[keyOf(permission)] !== hashOf(permission));
}

function trustPath(): string {
  return join(stateFolder(), "trust.json");
}

async function readTrusted(): Promise<Record<string, string>> {
  return (await readJson(TrustFile, trustPath()))?.trusted ?? {};
}

function keyOf({ path, flag }: Permission): string {
  return `${flag} ${path}`;
}

function hashOf({ text, effects }: Permission): string {
  return Bun.SHA256.hash(JSON.stringify([text, effects]), "hex");
}
