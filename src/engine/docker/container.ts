import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import { type Child, type RunOptions, type RunResult, startAttached } from "../../support/process.ts";
import { Runner } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import { type Limits, limitFlags } from "../limits.ts";
import type { Engine } from "./command.ts";
import { STATE_LABEL } from "./labels.ts";

/** The name by which a container reaches its host. */
export const HOST_NAME = "host.patchlab.internal";

export interface ContainerState {
  readonly isRunning: boolean;
  readonly isPaused: boolean;
  readonly startedAt: string;
  readonly address: string;
  readonly gateway: string;
}

export interface ContainerOptions {
  readonly limits: Limits;
  /** Shown by `docker inspect`, so never secret. */
  readonly environment: Readonly<Record<string, string>>;
}

const Description = v.object({
  State: v.object({ Running: v.boolean(), Paused: v.boolean(), StartedAt: v.string() }),
  NetworkSettings: v.object({
    Networks: v.nullish(v.record(v.string(), v.object({ IPAddress: v.string(), Gateway: v.string() })), {}),
  }),
});

// Docker's own keys begin with Ctrl-P, which OpenCode uses. Nobody types these.
const DETACH_KEYS = "ctrl-^,ctrl-],ctrl-^,ctrl-]";
const TERMINAL_VARIABLES = ["TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR"];
const LONGEST_SLEEP_SECONDS = "2147483647";

/** One container, and the programs in it. They run as the image's user, in its home. */
export class Container extends Runner {
  constructor(
    readonly engine: Engine,
    readonly name: string,
  ) {
    super();
  }

  async create(image: string, { limits, environment }: ContainerOptions): Promise<void> {
    await this.engine.text([
      "run",
      "--detach",
      "--init",
      "--pull=never",
      `--name=${this.name}`,
      "--cap-drop=ALL",
      "--security-opt=no-new-privileges",
      `--add-host=${HOST_NAME}:host-gateway`,
      `--label=${STATE_LABEL}=${stateFolder()}`,
      ...limitFlags(limits),
      ...Object.entries(environment).map(([name, value]) => `--env=${name}=${value}`),
      "--entrypoint=sleep",
      image,
      LONGEST_SLEEP_SECONDS,
    ]);
  }

  /** Nothing when the container is gone. */
  async state(): Promise<ContainerState | undefined> {
    const json = await this.engine.inspect("container", this.name);
    if (json === undefined) return undefined;
    const { State, NetworkSettings } = parseJson(Description, json, "Docker's description of the container");
    const [network] = Object.values(NetworkSettings.Networks);
    return {
      isRunning: State.Running,
      isPaused: State.Paused,
      startedAt: State.StartedAt,
      address: network?.IPAddress ?? "",
      gateway: network?.Gateway ?? "",
    };
  }

  /** Starts the container if it has stopped. Nothing when it is gone. */
  async wake(): Promise<ContainerState | undefined> {
    const state = await this.state();
    if (!state || (state.isRunning && !state.isPaused)) return state;
    await this.engine.text([state.isPaused ? "unpause" : "start", this.name]);
    return this.state();
  }

  async restart(): Promise<void> {
    await this.engine.text(["restart", "-t", "0", this.name]);
  }

  /** Saves the container's files as an image, and returns its id. */
  commit(instruction: string, name?: string): Promise<string> {
    return this.engine.text(["commit", `--change=${instruction}`, this.name, ...(name ? [name] : [])]);
  }

  /** The bytes that it has written on top of its image. */
  async size(): Promise<number> {
    const { stdout } = await this.engine.attempt(["container", "inspect", "--size", "--format={{.SizeRw}}", this.name]);
    return Number(stdout.toString()) || 0;
  }

  async remove(): Promise<void> {
    const args = ["rm", "--force", "--volumes", this.name];
    const result = await this.engine.attempt(args);
    if (result.exitCode !== 0 && !/no such container/i.test(result.stderr)) throw this.engine.failure(args, result);
  }

  /** A process that ends when the container does. */
  watch(): Child {
    return this.engine.start(["wait", this.name]);
  }

  start(argv: readonly string[], options: RunOptions = {}): Child {
    const stdin = options.input === undefined ? [] : ["--interactive"];
    return this.engine.start(["exec", ...stdin, this.name, ...argv], options);
  }

  /** Runs a program on our own stdin, stdout and stderr, in a terminal when we are in one. */
  attach(argv: readonly string[]): Bun.Subprocess {
    const inTerminal = process.stdin.isTTY && process.stdout.isTTY;
    const variables = TERMINAL_VARIABLES.filter((name) => process.env[name]).map((name) => `--env=${name}`);
    const flags = ["--interactive", `--detach-keys=${DETACH_KEYS}`, ...(inTerminal ? ["--tty", ...variables] : [])];
    return startAttached(["docker", "exec", ...flags, this.name, ...argv], { env: this.engine.env });
  }

  failure(_argv: readonly string[], { exitCode, stderr }: RunResult): Error {
    return new PatchlabError(`A step in ${this.name} exited with ${exitCode}\n${lastLines(stderr, 15)}`.trimEnd());
  }
}
