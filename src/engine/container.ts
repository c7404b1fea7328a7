import type { Events } from "../support/events.ts";
import type { Child, PseudoTerminal, RunOptions } from "../support/process.ts";
import type { Runner } from "../support/runner.ts";
import type { ImageRequest } from "./images.ts";
import type { Limits } from "./limits.ts";
import type { Service, ServiceOptions } from "./service.ts";

/** The name by which a container reaches its host. */
export const HOST_NAME = "host.patchlab.internal";

export interface ContainerOptions {
  readonly image: string;
  readonly limits: Limits;
  /** Anyone who can ask the engine sees these, so they are never secret. */
  readonly environment: Readonly<Record<string, string>>;
  /** Names that lead to its own loopback, where its services will be. */
  readonly localNames?: readonly string[];
  /** All that `startService` will be asked for. */
  readonly services?: readonly Service[];
  /** What `image` stands for. An engine that builds no images starts the base, and installs the tool in it. */
  readonly contents?: ImageRequest;
  /** Whether `isolateNetwork` will follow, so that the room which it needs is taken at the same time. */
  readonly willBeIsolated?: boolean;
}

/** For a step that may wait long, as for room on a cluster. It says why, and waits until `signal` aborts. */
export interface Waiting {
  readonly events: Events;
  readonly signal?: AbortSignal;
}

export interface ContainerState {
  readonly isRunning: boolean;
  /** Changes with every start. */
  readonly startedAt: string;
  /** Both are empty for a container that has no network. */
  readonly address: string;
  readonly gateway: string;
}

/**
 * One container. Its programs run as the image's user, in its home. Those that it starts itself are patchlab's own:
 * they get the system's programs, and none of the container's variables.
 */
export interface Container extends Runner {
  readonly name: string;
  /** Makes it and starts it, with no privileges and nothing of the host's mounted. */
  create(options: ContainerOptions, waiting?: Waiting): Promise<void>;
  /** Nothing when the container is gone. */
  state(): Promise<ContainerState | undefined>;
  /** Starts it again if it has stopped. Nothing when it is gone. */
  wake(): Promise<ContainerState | undefined>;
  /** Frees its memory and processors, with its services'. `wake` brings it back, or else finds it gone. */
  stop(): Promise<void>;
  /** Resolves when it has stopped, or when `signal` aborts. */
  stopped(signal: AbortSignal): Promise<void>;
  /** With its services. Succeeds for one that is gone already. */
  remove(): Promise<void>;
  /** The bytes that it has written on top of its image. */
  size(): Promise<number>;
  /** How many processes the kernel has ended for lack of memory since the container started. */
  oomKills(): Promise<number>;

  /** Marks match by their start: stopping `a` stops `a-b` too. */
  markedProcesses(mark: string): MarkedProcesses;
  /** Ends every process, however it was started, and keeps the files. It needs nothing to run inside. */
  endAllProcesses(): Promise<void>;

  /** Resolves once the service is ready beside it. After each start of the container, it needs starting again. */
  startService(service: Service, options: ServiceOptions): Promise<void>;

  /** Leaves it nothing but its own loopback, for good. Throws unless that is known to hold. */
  isolateNetwork(waiting?: Waiting): Promise<void>;
  /** Until the next start, `HOST_NAME` means the container's own loopback, where the tunnel listens. */
  pointHostNameAtLoopback(): Promise<void>;
}

/** Programs that get the container's variables. They can be stopped with their children, by another patchlab too. */
export interface MarkedProcesses {
  start(argv: readonly string[], options?: RunOptions): Child;
  /**
   * Runs one on `terminal`, or else on our own stdin, stdout and stderr, in a terminal when we are in one.
   * Returns its exit code.
   */
  attach(argv: readonly string[], signal?: AbortSignal, terminal?: PseudoTerminal): Promise<number>;
  /** Politely, and then by force. Returns whether they are gone, which means nothing once `deadline` has aborted. */
  stop(reach: Reach, deadline: AbortSignal): Promise<boolean>;
}

/** A process that has left its parent can hide who started it. `orphans` stops all of those too. */
export type Reach = "marked" | "orphans";
