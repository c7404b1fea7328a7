import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import type { AttachOptions } from "../../support/process.ts";
import {
  type Child,
  commandFailure,
  type Environment,
  type RunOptions,
  type RunResult,
  run,
  start,
  startAttached,
} from "../../support/process.ts";
import { Runner } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import { sharedSshEnvironment } from "./ssh.ts";

export const DockerAddress = v.union([v.strictObject({ host: v.string() }), v.strictObject({ context: v.string() })]);
export type DockerAddress = v.InferOutput<typeof DockerAddress>;

export async function currentDockerAddress(): Promise<DockerAddress> {
  const { DOCKER_HOST: host, DOCKER_CONTEXT: context } = process.env;
  if (host) return { host };
  return { context: context || (await run(["docker", "context", "inspect", "--format", "{{.Name}}"])) };
}

/** Asking where a context leads would cost a command, and getting ready for ssh does no harm. */
function mayUseSsh(address: DockerAddress): boolean {
  return "host" in address ? address.host.startsWith("ssh://") : address.context !== "default";
}

/** The `docker` command, aimed at one engine. */
export class DockerCommand extends Runner {
  /** Aims `docker` at the engine, also when another program runs it. */
  readonly env: Environment;

  constructor(address: DockerAddress) {
    super();
    this.env = {
      DOCKER_HOST: "host" in address ? address.host : undefined,
      DOCKER_CONTEXT: "context" in address ? address.context : undefined,
      DOCKER_CLI_HINTS: "false",
      // The engine's own builder, which is named after the context. Another would not see our images, or load its own.
      BUILDX_BUILDER: "context" in address ? address.context : "default",
      ...(mayUseSsh(address) ? sharedSshEnvironment() : {}),
    };
  }

  start(args: readonly string[], options: RunOptions = {}): Child {
    return start(["docker", ...args], { detached: true, ...options, env: { ...options.env, ...this.env } });
  }

  /** On our own stdin, stdout and stderr, or in the given terminal. Returns the exit code. */
  attach(args: readonly string[], options: Pick<AttachOptions, "signal" | "terminal">): Promise<number> {
    return startAttached(["docker", ...args], { ...options, env: this.env }).exited;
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
      return parseJson(schema, result.stdout.toString(), `Docker's description of the ${type}`);
    if (isMissing(result)) return undefined;
    throw this.failure(args, result);
  }

  failure(args: readonly string[], result: RunResult): Error {
    const detail = lastLines(result.stderr, 2);
    if (/permission denied while trying to connect/i.test(detail)) {
      return new PatchlabError(`This user may not use the Docker engine\n${detail}`, {
        hints: ["Join the docker group and log in again: sudo usermod -aG docker $USER"],
      });
    }
    if (/cannot connect to the docker daemon|failed to connect to the docker api|error during connect/i.test(detail)) {
      return new PatchlabError(`The Docker engine does not answer\n${detail}`, {
        hints: ["Start Docker Desktop, or on Linux: sudo systemctl start docker"],
      });
    }
    return commandFailure(["docker", ...args], result);
  }
}

/** Docker has one exit code for all failures, so only its words tell. */
export function isMissing({ stderr }: RunResult): boolean {
  return /no such (container|image|object)/i.test(stderr);
}
