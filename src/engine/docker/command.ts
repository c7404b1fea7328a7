import type * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import {
  type AttachOptions,
  type Child,
  commandFailure,
  type Environment,
  type RunOptions,
  type RunResult,
  start,
  startAttached,
} from "../../support/process.ts";
import { Runner } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import { type EngineFacts, readFacts } from "./facts.ts";

const KNOWN_FAILURES = [
  {
    words: /permission denied while trying to connect/i,
    message: "This user may not use the Docker engine",
    hint: "Join the docker group and log in again: sudo usermod -aG docker $USER",
  },
  {
    words: /unable to connect to podman|podman\.sock.*(daemon is running|daemon running)/is,
    message: "Podman does not answer",
    hint: "Start it: podman machine start, or on Linux: systemctl --user start podman.socket",
  },
  {
    words: /cannot connect to the docker daemon|failed to connect to the docker api|error during connect/i,
    message: "The Docker engine does not answer",
    hint: "Start Docker Desktop, or on Linux: sudo systemctl start docker",
  },
] as const;

/** `docker`, or a program with the same command line, aimed at one engine. */
export class DockerCommand extends Runner {
  /** Aims the program at the engine, also when another program runs it. */
  readonly env: Environment;
  private knownFacts?: Promise<EngineFacts>;

  constructor(
    readonly program: string,
    env: Environment,
    /** The OCI runtime that the user has chosen for the containers. */
    readonly runtime?: string,
  ) {
    super();
    // Podman would add its warning to the output of every command in a sandbox.
    this.env = { ...env, PODMAN_IGNORE_CGROUPSV1_WARNING: "1" };
  }

  /** They cost a command, so only the steps that depend on them ask. */
  facts(): Promise<EngineFacts> {
    this.knownFacts ??= readFacts(this).catch((error) => {
      this.knownFacts = undefined;
      throw error;
    });
    return this.knownFacts;
  }

  start(args: readonly string[], options: RunOptions = {}): Child {
    return start([this.program, ...args], { detached: true, ...options, env: { ...options.env, ...this.env } });
  }

  /** On our own stdin, stdout and stderr, or in the given terminal. Returns the exit code. */
  attach(args: readonly string[], options: Pick<AttachOptions, "signal" | "terminal">): Promise<number> {
    return startAttached([this.program, ...args], { ...options, env: this.env }).exited;
  }

  async build(args: readonly string[], options: RunOptions): Promise<RunResult> {
    const { buildFlags, buildEnvironment } = (await this.facts()).dialect;
    const env = { ...options.env, ...buildEnvironment };
    return this.attempt(["build", "--force-rm", ...buildFlags, ...args], { ...options, env });
  }

  /** Nothing when there is no such container or image. */
  async inspect<T>(
    type: "container" | "image",
    name: string,
    schema: v.GenericSchema<unknown, T>,
  ): Promise<T | undefined> {
    const args = [type, "inspect", "--format", "{{json .}}", "--", name];
    const result = await this.attempt(args);
    if (result.exitCode === 0)
      return parseJson(schema, result.stdout.toString(), `The engine's description of the ${type}`);
    if (isMissing(result)) return undefined;
    throw this.failure(args, result);
  }

  failure(args: readonly string[], result: RunResult): Error {
    const detail = lastLines(result.stderr, 2);
    const known = KNOWN_FAILURES.find(({ words }) => words.test(detail));
    if (known) return new PatchlabError(`${known.message}\n${detail}`, { hints: [known.hint] });
    return commandFailure([this.program, ...args], result);
  }
}

/** There is one exit code for all failures, so only the words tell. */
export function isMissing({ stderr }: RunResult): boolean {
  return /no such (container|image|object)|image not known/i.test(stderr);
}

export function lacksImage({ stderr }: RunResult): boolean {
  return /no such image|image not known/i.test(stderr);
}
