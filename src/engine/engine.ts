// What runs containers. The interfaces state intent, and each kind of engine finds its own way to it.

import * as v from "valibot";
import type { Container, ContainerOptions } from "./container.ts";
import type { Images } from "./images.ts";
import type { Capacity } from "./limits.ts";

/** Where an engine is. A sandbox keeps the one that it was created on. */
export const EngineAddress = v.union([v.object({ host: v.string() }), v.object({ context: v.string() })]);
export type EngineAddress = v.InferOutput<typeof EngineAddress>;

export interface Engines {
  /** The one that the user's own commands would use. */
  currentAddress(): Promise<EngineAddress>;
  open(address: EngineAddress): Engine;
}

export interface Engine {
  readonly address: EngineAddress;
  readonly images: Images;
  /** Its name and version. Throws, with the cure, when it cannot run sandboxes. */
  describe(): Promise<string>;
  capacity(): Promise<Capacity>;
  /** The container need not exist. */
  container(name: string): Container;
  /** Those that belong to this state folder. */
  listContainers(): Promise<ContainerSummary[]>;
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

export async function currentEngine(engines: Engines): Promise<Engine> {
  return engines.open(await engines.currentAddress());
}
