// A service as a container of its own, in its owner's network namespace.

import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { stateFolder } from "../../support/paths.ts";
import { shellScript } from "../../support/runner.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { lastLines } from "../../support/text.ts";
import type { Container } from "../container.ts";
import { healthCommand, listensOnAny } from "../probes.ts";
import type { Service, ServiceOptions } from "../service.ts";
import { ensureBuiltBase } from "./build/base.ts";
import { ensurePulled } from "./build/pull.ts";
import type { DockerCommand } from "./command.ts";
import { OWNER_LABEL, STATE_LABEL } from "./labels.ts";
import { limitFlags } from "./limit-flags.ts";
import { requireSharedLoopback, runtimeFlags } from "./runtime.ts";
import packScript from "./scripts/pack-for-service.sh" with { type: "text" };

const POLL_MS = 200;
const LONGEST_START_MS = 180_000;
const LONGEST_CHECK_MS = 30_000;

const Inspected = v.object({
  State: v.object({ Running: v.boolean(), ExitCode: v.number(), StartedAt: v.string(), Status: v.string() }),
  Config: v.object({
    Healthcheck: v.nullish(v.object({ Test: v.nullish(v.array(v.string())) })),
    ExposedPorts: v.nullish(v.record(v.string(), v.unknown()), {}),
  }),
});
type Inspected = v.InferOutput<typeof Inspected>;

export class DockerService {
  private readonly name: string;

  constructor(
    private readonly docker: DockerCommand,
    private readonly owner: Container,
    private readonly service: Service,
  ) {
    this.name = `${owner.name}-${service.name}`;
  }

  async start(options: ServiceOptions): Promise<void> {
    const [found, owner] = await Promise.all([this.inspect(), this.owner.state()]);
    if (found && this.isDone(found)) return;
    // A container gets a new network with every start, and a service that is older has the former one.
    if (found?.State.Running && Date.parse(found.State.StartedAt) >= Date.parse(owner?.startedAt ?? "")) return;
    if (!found) await this.create(options);
    await options.events.step(`Starting the service ${this.service.name}`, async () => {
      await this.docker.text([found?.State.Running ? "restart" : "start", this.name]);
      await this.waitUntilReady(options.signal);
    });
  }

  private async create(options: ServiceOptions): Promise<void> {
    const { docker, owner } = this;
    const {
      image,
      platform,
      entrypoint,
      command = [],
      environment,
      user,
      workingFolder,
      sharedMemoryBytes,
    } = this.service;
    await requireSharedLoopback(docker, this.service.name);
    if (options.recipe) await ensureBuiltBase(docker, image, options.recipe, options);
    else await ensurePulled(docker, image, options, platform);
    const [program = "", ...words] = entrypoint ?? [];
    const optional = { entrypoint: entrypoint && program, user, workdir: workingFolder, "shm-size": sharedMemoryBytes };
    await using scratch = await temporaryFolder();
    await docker.text([
      "create",
      "--pull=never",
      ...(await docker.facts()).dialect.containerFlags,
      ...(await runtimeFlags(docker)),
      `--name=${this.name}`,
      `--network=container:${owner.name}`,
      // With raw sockets it could read and forge the owner's traffic.
      "--cap-drop=NET_RAW",
      "--security-opt=no-new-privileges",
      `--label=${STATE_LABEL}=${stateFolder()}`,
      `--label=${OWNER_LABEL}=${owner.name}`,
      ...limitFlags(options.limits),
      ...Object.entries(optional).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`)),
      ...(await environmentFlags(environment, scratch.path)),
      "--",
      image,
      ...words,
      ...command,
    ]);
    for (const { source, target } of this.service.files) {
      await owner.pipe(shellScript(packScript, source, target), {}, (tar) =>
        docker.text(["cp", "-", `${this.name}:/`], { input: tar }),
      );
    }
  }

  private async waitUntilReady(signal?: AbortSignal): Promise<void> {
    for (const deadline = Date.now() + LONGEST_START_MS; Date.now() < deadline; await Bun.sleep(POLL_MS)) {
      signal?.throwIfAborted();
      const found = await this.inspect();
      if (found && this.isDone(found)) return;
      if (!found?.State.Running) throw await this.failure(`exited with ${found?.State.ExitCode}`);
      if (!this.service.runsOnce && (await this.isListening(found)) && (await this.isHealthy(found))) return;
    }
    throw await this.failure(`was not ready after ${LONGEST_START_MS / 1000} s`);
  }

  private isDone({ State }: Inspected): boolean {
    return this.service.runsOnce && State.Status === "exited" && State.ExitCode === 0;
  }

  /** A database's own check often passes while it is still initialising, with only a socket file open. */
  private isListening({ Config }: Inspected): Promise<boolean> {
    const declared = this.service.ports.map(({ port }) => port);
    const exposed = Object.keys(Config.ExposedPorts).flatMap((port) =>
      port.endsWith("/tcp") ? parseInt(port, 10) : [],
    );
    return listensOnAny(this.owner, declared.length > 0 ? declared : exposed);
  }

  /** We run the check ourselves, since the engine would wait out its interval, of 30 s by default. */
  private async isHealthy({ Config }: Inspected): Promise<boolean> {
    const argv = healthCommand(this.service.healthCheck ?? Config.Healthcheck?.Test ?? []);
    if (!argv) return true;
    return this.docker.succeeds(["exec", this.name, ...argv], { signal: AbortSignal.timeout(LONGEST_CHECK_MS) });
  }

  private async failure(how: string): Promise<PatchlabError> {
    const { stdout, stderr } = await this.docker.attempt(["logs", "--tail=15", this.name]);
    const output = lastLines(`${stdout}${stderr}`, 15);
    return new PatchlabError(`The service ${this.service.name} ${how}\n${output}`.trimEnd(), {
      hints: ["It gets none of your variables and no withheld file. Pass what it needs with --env or --copy"],
    });
  }

  private inspect(): Promise<Inspected | undefined> {
    return this.docker.inspect("container", this.name, Inspected);
  }
}

/** In a file, so that a password shows in no argv. Such a file cannot hold a value of several lines. */
async function environmentFlags(environment: Service["environment"], folder: string): Promise<string[]> {
  const lines = Object.entries(environment).map(([name, value]) => `${name}=${value}`);
  const { long = [], short = [] } = Object.groupBy(lines, (line) => (/[\r\n]/.test(line) ? "long" : "short"));
  const path = join(folder, "environment");
  await Bun.write(path, short.join("\n"));
  return [`--env-file=${path}`, ...long.map((line) => `--env=${line}`)];
}
