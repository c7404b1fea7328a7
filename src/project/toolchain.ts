// Chooses the one version of a language that a sandbox gets.

import type { Folder } from "./folder.ts";
import { type Language, type Pin, pinIn } from "./language.ts";
import { allows, parseRange, type Range, versionsNamedBy } from "./ranges.ts";
import { managedTools } from "./version-managers.ts";

export interface Toolchain {
  readonly name: string;
  readonly version: string;
  /** The file that asks for this version, or `default`. */
  readonly source: string;
}

export const NO_PIN = "default";

/** A pin that was understood. */
interface Choice {
  readonly folder: Folder;
  readonly pin: Pin;
  /** What the pin would get if it were the only one. */
  readonly version: string;
  readonly range?: Range;
}

/** A version that is named comes before one that is merely allowed, and an earlier folder before a later one. */
export function chooseToolchain(language: Language, folders: readonly Folder[]): Toolchain {
  const choices = folders.flatMap((folder) => choiceFor(language, folder) ?? []);
  const suitsAll = (version: string): boolean => choices.every((choice) => accepts(choice, version));
  const chosen =
    choices.find(({ pin }) => pin.kind === "version") ?? choices.find(({ version }) => suitsAll(version)) ?? choices[0];
  if (!chosen) return { name: language.name, version: language.versions[0], source: NO_PIN };

  const alternatives = chosen.pin.kind === "version" ? [] : language.versions;
  const version = [chosen.version, ...alternatives].find(suitsAll) ?? chosen.version;
  const source = chosen.folder.pathOf(chosen.pin.file);
  for (const { folder, pin } of choices.filter((choice) => !accepts(choice, version)))
    folder.ignore(pin.file, `it asks for ${language.name} ${pin.text}, but the sandbox has ${version}, from ${source}`);
  return { name: language.name, version, source };
}

/** The pins of version managers, which show that a language is used even where it has no manifest. */
export function managerPins({ versionFiles, toolNames }: Language, folder: Folder): Pin[] {
  const managed = managedTools(folder).filter(({ name }) => toolNames.includes(name));
  return [
    ...managed.map(({ file, version }): Pin => ({ file, kind: "version", text: version })),
    ...versionFiles.flatMap((file) => pinIn(file, "version", folder.lines(file)[0])),
  ];
}

function choiceFor(language: Language, project: Folder): Choice | undefined {
  const found = project.lineage.flatMap((folder) =>
    [...managerPins(language, folder), ...language.pins(folder)].map((pin) => ({ folder, pin })),
  );
  const isNamed = ({ pin }: { pin: Pin }): number => Number(pin.kind === "version");
  for (const { folder, pin } of found.toSorted((a, b) => isNamed(b) - isNamed(a))) {
    const understood = understand(language, pin);
    if (understood) return { folder, pin, ...understood };
    const text = JSON.stringify(pin.text.slice(0, 60));
    folder.ignore(pin.file, `patchlab knows no ${language.name} for ${text} (--image chooses a base that has it)`);
  }
  return undefined;
}

function understand(language: Language, { kind, text }: Pin): Pick<Choice, "version" | "range"> | undefined {
  if (kind === "version" || kind === "minimum") {
    const version = language.readVersion(text);
    if (!version) return undefined;
    return { version, range: kind === "minimum" ? parseRange(`>=${version}`) : undefined };
  }
  const range = parseRange(text, kind === "range" ? "npm" : "composer");
  const version = range && [...language.versions, ...versionsNamedBy(range)].find((one) => allows(range, one));
  return version ? { version, range } : undefined;
}

function accepts({ version: own, range }: Choice, version: string): boolean {
  if (range) return !/^\d/.test(version) || allows(range, version);
  return `${version}.`.startsWith(`${own}.`);
}
