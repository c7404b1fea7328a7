// What patchlab knows about a language: where projects pin it, which official image has it, and how to install.

import type { ImagePart } from "../engine/images.ts";
import type { Folder } from "./folder.ts";

export interface Language {
  readonly name: string;
  /** Its names in mise, asdf and SDKMAN. */
  readonly toolNames: readonly string[];
  /** Its package managers' names there. */
  readonly managerNames: readonly string[];
  /** Files that make a folder a project. */
  readonly markers: readonly string[];
  /** Files that make a folder a project of its own, though it lies in another of this language. */
  readonly lockfiles: readonly string[];
  /** Whether installing `outer` sees to a project inside it that has no lockfile. Left out, it does. */
  covers?(outer: Folder, inner: Folder): boolean;
  /** Files that hold nothing but a version. */
  readonly versionFiles: readonly string[];
  /** The default, and then the versions to try in a range that leaves it out. */
  readonly versions: readonly [string, ...string[]];
  /** The versions whose image is on a system that still gets packages, and so can be a base. */
  readonly usableAsBase: string;
  /** The version, as an image's tag has it. Nothing for one that no official image has. */
  readVersion(pinned: string): string | undefined;
  /** What the project's manifests say about the version. */
  pins(folder: Folder): Pin[];
  image(version: string): string;
  /** How to add it to another image. */
  part(version: string): ImagePart;
  /** What one project needs besides the language. */
  needs(folder: Folder): Needs;
}

export interface Pin {
  readonly file: string;
  readonly text: string;
  readonly kind: "version" | "minimum" | "range" | "composer range";
}

export interface Needs {
  readonly installers: readonly Installer[];
  /** By Debian's names. */
  readonly systemPackages?: readonly string[];
  /** Build tools that have an image of their own. */
  readonly parts?: readonly ImagePart[];
}

export interface Installer {
  readonly title: string;
  /** For `sh`. */
  readonly command: string;
  /** It makes a `.venv` in the project's folder. */
  readonly makesVirtualEnvironment?: boolean;
}

export const COMPILER = ["g++", "make", "pkg-config"];

export function pinIn(file: string, kind: Pin["kind"], text: string | undefined): Pin[] {
  return text ? [{ file, kind, text }] : [];
}

/** `1`, `1.2` or `1.2.3`, as people write them. */
export function plainVersion(text: string): string | undefined {
  return /^v?(\d+(?:\.\d+){0,2})(?:\.[x*])*$/i.exec(text)?.[1];
}

/** A command whose words stay text. */
export function commandLine(...words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : quote(word))).join(" ");
}

export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export function installer(title: string, ...preparations: readonly string[]): Installer {
  return { title, command: [...preparations, title].join("\n") };
}
