// What runs containers. The interfaces state intent, and each kind of engine finds its own way to it.

import * as v from "valibot";
import type { Container, ContainerOptions } from "./container.ts";
import type { Images } from "./images.ts";
import type { Capacity } from "./limits.ts";

/** Where an engine is. A sandbox keeps the one that it was created on. Its kind reads the other keys. */
export const EngineAddress = v.union([
  v.looseObject({ kind: v.string() }),
  // Docker's forms are older than `kind`.
  v.looseObject({ host: v.string() }),
  v.looseObject({ context: v.string() }),
]);
export type EngineAddress = v.InferOutput<typeof EngineAddress>;

export interface Engines {
  readonly kinds: readonly EngineKind[];
  /** The one that the user's own commands would use. */
  currentAddress(choice?: EngineChoice): Promise<EngineAddress>;
  open(address: EngineAddress): Engine;
}

/** What the user has said about engines. A repository has no say. */
export interface EngineChoice {
  /** Of a kind. */
  readonly name?: string;
  /** The OCI runtime for the containers, such as gVisor's `runsc`. */
  readonly runtime?: string;
  /** The settings of each kind that has any, by its name. */
  readonly blocks: Readonly<Record<string, unknown>>;
}

/** `engineKind` makes one. */
export interface EngineKind {
  readonly name: string;
  readonly settings?: v.GenericSchema;
  isInstalled(): boolean;
  currentAddress(choice: EngineChoice): Promise<EngineAddress>;
  /** Nothing for another kind's address. */
  open(address: EngineAddress): Engine | undefined;
}

export interface Engine {
  readonly address: EngineAddress;
  readonly images: Images;
  /** Whether a container and its files can go at any time, as a pod does when it is evicted. */
  readonly mayLoseContainers?: boolean;
  /** Its name and version. Throws, with the cure, when it cannot run sandboxes. */
  describe(): Promise<string>;
  capacity(): Promise<Capacity>;
  /** The container need not exist. */
  container(name: string): Container;
  /** Those that belong to this state folder. */
  listContainers(): Promise<ContainerSummary[]>;
  /** The container to give `saveAsImage`, where that is not one of the usual kind. */
  containerToSave?(name: string): Container;
  /** Makes an image of a container's files, and returns its size. Without this, there is no warm cache. */
  saveAsImage?(container: Container, request: SaveImageRequest): Promise<number>;
}

export interface ContainerSummary {
  readonly name: string;
  readonly isRunning: boolean;
}

export interface SaveImageRequest {
  readonly name: string;
  /** What the image holds, for people. */
  readonly title: string;
  /** What the container was created with. */
  readonly options: ContainerOptions;
  readonly signal?: AbortSignal;
  /** Runs in the container once its files have the inodes and times that every later container will see. */
  finish(): Promise<void>;
}
