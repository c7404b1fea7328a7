// A repository's files may tighten what a sandbox gets. What widens it needs the user's yes, or a flag.
import { join } from "node:path";
import * as v from "valibot";
import { parseManifest } from "../adapters/manifest/catalogue.ts";
import type { ManifestFile } from "../adapters/manifest/schema.ts";
import { canPrompt, confirm } from "../cli/output/confirm.ts";
import { log } from "../cli/output/log.ts";
import { PatchlabError } from "../support/errors.ts";
import { readJson, writePrivateJson } from "../support/json.ts";
import { lock } from "../support/lock.ts";
import { stateFolder } from "../support/paths.ts";
import { displayCommand } from "../support/text.ts";

export type TrustFlag = "allow-untrusted-manifests" | "allow-untrusted-default-tool";

export interface Permission {
  readonly path: string;
  readonly text: string;
  /** What will happen, one line each. */
  readonly effects: readonly string[];
  readonly flag: TrustFlag;
}

const TrustFile = v.object({ formatVersion: v.literal(1), trusted: v.record(v.string(), v.string()) });

/** Asks once about all that is new or has changed. A flag allows it for this run, and is not remembered. */
export async function requireTrust(widenings: readonly Permission[], flags: readonly TrustFlag[]): Promise<void> {
  const path = join(stateFolder(), "trust.json");
  const read = async (): Promise<Record<string, string>> => (await readJson(TrustFile, path))?.trusted ?? {};
  const unflagged = widenings.filter(({ flag, effects }) => effects.length > 0 && !flags.includes(flag));
  const trusted = unflagged.length > 0 ? await read() : {};
  const open = unflagged.filter((widening) => trusted[keyOf(widening)] !== hashOf(widening));
  if (open.length === 0) return;

  const question = open.flatMap((widening) => [
    `${widening.path} ${trusted[keyOf(widening)] ? "has changed, and wants to" : "wants to"}:`,
    // Each on one line and with nothing invisible, so that a file cannot dress up the question.
    ...widening.effects.map(
      (effect) => `  - ${effect.replace(/[\p{Cc}\p{Cf}]/gu, (code) => encodeURIComponent(code))}`,
    ),
  ]);
  if (!canPrompt()) {
    const names = [...new Set(open.map(({ flag }) => `--${flag}`))].join(" ");
    throw new PatchlabError(`The repository is not trusted. ${question.join("\n")}`, {
      hints: [`Allow that with ${names}`],
    });
  }
  log.info(question.join("\n"));
  if (!(await confirm("Allow that, now and until these files change?")))
    throw new PatchlabError("The repository is not trusted");

  using _held = await lock(join(stateFolder(), "locks/trust"));
  const added = Object.fromEntries(open.map((widening) => [keyOf(widening), hashOf(widening)]));
  await writePrivateJson(path, { formatVersion: 1, trusted: { ...(await read()), ...added } });
}

export function manifestWidening(file: ManifestFile): Permission {
  const manifest = parseManifest(file);
  const { authentication, dockerfile } = manifest;
  const commands = [manifest.launch_command, manifest.prompt_launch_command, manifest.prompt_resume_launch_command];
  const effects = [
    `${manifest.overrides_builtin ? "replace the built-in" : "define the"} tool ${manifest.name}, on ${manifest.base_image} as ${manifest.image_user}`,
    ...dockerfile.install.map((line) => `build its image with: ${line}`),
    ...[manifest.validation?.command, ...commands].flatMap((argv) => (argv ? [`run: ${displayCommand(argv)}`] : [])),
    ...("variable_names" in authentication
      ? authentication.variable_names.map((name) => `read your variable ${name}`)
      : []),
    ...("copies" in authentication ? authentication.copies.map(({ host }) => `copy ${host} in`) : []),
  ];
  return { ...file, effects, flag: "allow-untrusted-manifests" };
}

function keyOf({ path, flag }: Permission): string {
  return `${flag} ${path}`;
}

function hashOf({ text, effects }: Permission): string {
  return Bun.SHA256.hash(JSON.stringify([text, effects]), "hex");
}
