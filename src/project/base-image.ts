import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import type { Events } from "../support/events.ts";
import { readText } from "../support/files.ts";
import { readCustomLanguages } from "./custom-languages.ts";
import { LANGUAGES, type Language } from "./languages.ts";

export interface BaseChoice {
  readonly image: string;
  /** Completes "because …". */
  readonly reason: string;
}

const DEVCONTAINER_FILES = [".devcontainer/devcontainer.json", ".devcontainer.json"];

/** `folders` are the source folder and then those above it. The nearest that says anything decides. */
export async function detectBaseImage(folders: readonly string[], events: Events): Promise<BaseChoice | undefined> {
  const read = async (name: string): Promise<string | undefined> =>
    (await Promise.all(folders.map((folder) => readText(join(folder, name))))).find((text) => text !== undefined);

  for (const file of DEVCONTAINER_FILES) {
    const text = await read(file);
    if (text === undefined) continue;
    const image: unknown = parse(text, [], { allowTrailingComma: true })?.image;
    if (typeof image === "string" && !image.includes("${")) return { image, reason: `${file} names it` };
    events.info(`${file} names no plain image, and its builds are not run`);
  }

  const languages = await knownLanguages(events);
  for (const folder of folders) {
    for (const language of languages) {
      const marker = language.markers.find((name) => existsSync(join(folder, name)));
      if (!marker) continue;
      const pin = await language.pin(read);
      if (pin) return { image: pin.image, reason: `${pin.file} asks for that version` };
      return { image: language.defaultImage, reason: `the project has a ${marker}` };
    }
  }
  return undefined;
}

/** A custom detector takes the place of an earlier one with the same marker. */
async function knownLanguages(events: Events): Promise<Language[]> {
  const all = [...LANGUAGES, ...(await readCustomLanguages(events))];
  const byMarker = new Map(all.flatMap((language) => language.markers.map((marker) => [marker, language] as const)));
  return [...byMarker].map(([marker, language]) => ({ ...language, markers: [marker] }));
}
