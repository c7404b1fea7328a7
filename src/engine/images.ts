// An image is a base, the project's other toolchains, what patchlab needs on top of them, and one tool.
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { type Parsed, Texts } from "../support/schemas.ts";

export const IMAGE_REFERENCE = /^\w[\w./:@-]*$/;

/** The one place outside the home where a tool can be installed without root. */
export const TOOL_FOLDER = "/opt/patchlab/tool";

/** A container could not be made, as the engine lacked its image at that moment. */
export class MissingImageError extends PatchlabError {
  constructor(image: string) {
    super(`The engine does not have the image ${image}`);
  }
}

export interface Images {
  /** The name that the image has or would have. Nothing while the engine lacks the base. */
  nameOf(request: ImageRequest): Promise<string | undefined>;
  /** Returns the image's name, after building it if the engine lacks it. */
  ensure(request: ImageRequest, options: BuildOptions): Promise<string>;
  has(name: string): Promise<boolean>;
  /** Those that patchlab made, each before those that it is built on. */
  list(): Promise<ImageSummary[]>;
  /** False when it is gone, or when a container or another image still needs it. */
  remove(name: string): Promise<boolean>;
  /** Copies one to a registry, under `reference`. */
  push?(name: string, reference: string, options: BuildOptions): Promise<void>;
  /** A line about space that builds have used and that is not ours to free, if there is much. */
  describeLeftovers(): Promise<string | undefined>;
}

const Variables = v.record(v.string(), v.string());

/** A toolchain that is copied from its own image onto the base. */
export const ImagePart = v.object({
  image: v.string(),
  /** The program that it brings. */
  program: v.string(),
  /** A base that has the program is left as it is. */
  onlyIfMissing: v.optional(v.boolean()),
  paths: Texts,
  /** The shared libraries that its files use come along, for a base that lacks them. */
  needsLibraries: v.optional(v.boolean()),
  /** Where it installs packages, which set-up does without root. */
  writableFolders: v.optional(Texts),
  /** For PATH. */
  programFolders: v.optional(Texts),
  environment: v.optional(Variables),
  /** By Debian's names. */
  systemPackages: v.optional(Texts),
});
export type ImagePart = Parsed<typeof ImagePart>;

/** How to make a base that a dev container describes: from an image or a Dockerfile, and then with features. */
export const BaseBuild = v.object({
  /** The repository on the host. The other paths are from there. */
  root: v.string(),
  /** The `devcontainer.json`, or a service's build context. */
  file: v.string(),
  /** Patterns of files that the build does not get. */
  exclude: v.optional(Texts),
  image: v.optional(v.string()),
  dockerfile: v.optional(
    v.object({ text: v.string(), context: v.string(), target: v.optional(v.string()), args: Variables }),
  ),
  /** As JSON, the keys of `devcontainer.json` that choose them. */
  features: v.optional(v.string()),
});
export type BaseBuild = Parsed<typeof BaseBuild>;

export interface BaseRecipe extends BaseBuild {
  /** Fills `destination` with the files of one of the repository's folders that an image may hold. */
  copyFolder(folder: string, destination: string): Promise<void>;
}

export interface ImageRequest {
  readonly base: string;
  /** Given, the base is built under its name and not pulled. */
  readonly baseRecipe?: BaseRecipe;
  readonly parts?: readonly ImagePart[];
  readonly systemPackages: readonly string[];
  /** The host's own authorities, as PEM, for the image to trust. */
  readonly certificates: readonly string[];
  readonly recipe: ImageRecipe;
}

export interface BuildOptions {
  readonly events: Events;
  readonly forceRebuild?: boolean;
  readonly signal?: AbortSignal;
}

/** How a tool gets into an image. */
export interface ImageRecipe {
  /** What the image holds, for people. */
  readonly title: string;
  /** Changes whenever the installations would give another result. */
  readonly contentKey: string;
  readonly user: string;
  readonly home: string;
  /** The base has git and the user already, and gets only the packages that are asked for. */
  readonly isPrebuilt?: boolean;
  /**
   * An engine that builds no images takes the steps as the user, in each new container. They may then write only in
   * `TOOL_FOLDER`, the home and /tmp, and copy to `programs`. This says that they do not keep to that.
   */
  readonly needsRoot?: boolean;
  /** The paths outside `TOOL_FOLDER` that the steps copy a program to. */
  readonly programs?: readonly string[];
  /** Must succeed, as the user, in the finished image. */
  readonly check?: readonly string[];
  /** Ways to install the tool, best first. The first that builds is kept. */
  installations(platform: Platform, scratchFolder: string): AsyncIterable<readonly InstallStep[]>;
}

/** In a build, steps run as root. A copied file is executable. */
export type InstallStep =
  | { readonly kind: "copy"; readonly hostPath: string; readonly path: string }
  | { readonly kind: "run"; readonly argv: readonly string[] }
  | { readonly kind: "env"; readonly name: string; readonly value: string };

export interface Platform {
  /** As OCI names it, such as `amd64`. */
  readonly architecture: string;
  readonly libc: "glibc" | "musl";
}

export interface ImageSummary {
  readonly name: string;
  /** `base`, `tool` or `warm`. */
  readonly kind: string;
  readonly title: string;
  readonly builtOn: string;
  readonly createdAt: string;
  /** On disk, without the image that it is built on. */
  readonly bytes: number;
  /** Whether this state folder built it. Tool images are shared by all that want the same content. */
  readonly isOwn: boolean;
}
