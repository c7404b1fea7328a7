// An image is a base, what patchlab needs on top of it, and one tool.
import type { Events } from "../support/events.ts";

export const IMAGE_REFERENCE = /^\w[\w./:@-]*$/;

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
  /** A line about space that builds have used and that is not ours to free, if there is much. */
  describeLeftovers(): Promise<string | undefined>;
}

export interface ImageRequest {
  readonly base: string;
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
  /** Must succeed, as the user, in the finished image. */
  readonly check?: readonly string[];
  /** Ways to install the tool, best first. The first that builds is kept. */
  installations(platform: Platform, scratchFolder: string): AsyncIterable<readonly InstallStep[]>;
}

/** Steps run as root. A copied file is executable. */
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
