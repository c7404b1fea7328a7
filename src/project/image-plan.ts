// Puts one image together from the official images of a project's languages.

import type { ImagePart } from "../engine/images.ts";
import { LANGUAGES } from "./languages/all.ts";
import type { Project } from "./projects.ts";
import { isWithin } from "./ranges.ts";
import { chooseToolchain, NO_PIN, type Toolchain } from "./toolchain.ts";

export interface BaseChoice {
  readonly image: string;
  /** Completes "because …". */
  readonly reason: string;
}

export interface ImagePlan {
  /** Absent when the project suggests none. */
  readonly base?: BaseChoice;
  readonly toolchains: readonly Toolchain[];
  readonly parts: readonly ImagePart[];
  readonly systemPackages: readonly string[];
}

/** For languages whose own image is on a system that gets no more packages. */
const PLAIN_BASE = "debian:bookworm-slim";

/** A base that the project chose itself gets only the languages that it lacks. */
export function planImage(projects: readonly Project[], ownBase?: BaseChoice): ImagePlan {
  const used = LANGUAGES.flatMap((language) => {
    const own = projects.filter((project) => project.language === language);
    const folders = own.map(({ folder }) => folder);
    return own[0] ? [{ ...own[0], toolchain: chooseToolchain(language, folders) }] : [];
  });
  const needs = projects.filter(({ installs }) => installs).map(({ language, folder }) => language.needs(folder));
  const first = ownBase
    ? undefined
    : used.find(
        ({ language, toolchain: { version } }) => !/^\d/.test(version) || isWithin(version, language.usableAsBase),
      );
  const all = [
    ...used.filter((one) => one !== first).map(({ language, toolchain }) => language.part(toolchain.version)),
    ...needs.flatMap(({ parts = [] }) => parts),
  ];
  const parts = all.filter(({ program }, index) => all.findIndex((part) => part.program === program) === index);
  const toolchains = used.map(({ toolchain }) => toolchain);
  // Its package manager may not be Debian's, and its author has given it what the project needs.
  if (ownBase)
    return {
      base: ownBase,
      toolchains,
      parts: parts.map((part) => ({ ...part, onlyIfMissing: true })),
      systemPackages: [],
    };

  const systemPackages = needs.flatMap((one) => one.systemPackages ?? []);
  if (first) {
    const { language, toolchain, folder, marker } = first;
    const reason =
      toolchain.source === NO_PIN ? `${folder.path || "the project"} has a ${marker}` : `it suits ${toolchain.source}`;
    return { base: { image: language.image(toolchain.version), reason }, toolchains, parts, systemPackages };
  }
  const base = parts[0] && { image: PLAIN_BASE, reason: `${parts[0].image} is too old to get packages` };
  return { base, toolchains, parts, systemPackages };
}
