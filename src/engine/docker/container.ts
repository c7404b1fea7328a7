import { isatty } from "node:tty";
import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Child, RunOptions, RunResult } from "../../support/process.ts";
import { finish } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import type { Container, ContainerOptions, ContainerState, MarkedProcesses } from "../container.ts";
import { HOST_NAME } from "../container.ts";
import { MissingImageError } from "../images.ts";
import { OwnProgramRunner } from "../own-programs.ts";
import { countOomKills, TERMINAL_VARIABLES } from "../probes.ts";
import markedScript from "../scripts/marked-program.sh" with { type: "text" };
import ownScript from "../scripts/own-program.sh" with { type: "text" };
import stopScript from "../scripts/stop.sh" with { type: "text" };
import type { Service, ServiceOptions } from "../service.ts";
import type { DockerCommand } from "./command.ts";
import { isMissing, lacksImage } from "./command.ts";
import { OWNER_LABEL, STATE_LABEL } from "./labels.ts";
import { limitFlags } from "./limit-flags.ts";
import { DEAD_END } from "./podman-lock.ts";
import { requireLastingFiles, runtimeFlags } from "./runtime.ts";
import repointScript from "./scripts/repoint-host-name.sh" with { type: "text" };
import { DockerService } from "./service.ts";

const REMOVAL_WAIT_MS = 60_000;
/** For a database to write what it holds. */
const SERVICE_GRACE_SECONDS = "10";
const InspectedContainer = v.object({
  State: v.object({ Running: v.boolean(), Paused: v.boolean(), StartedAt: v.string() }),
  NetworkSettings: v.object({
    Networks: v.nullish(v.record(v.string(), v.object({ IPAddress: v.string(), Gateway: v.string() })), {}),
  }),
});
type InspectedContainer = v.InferOutput<typeof InspectedContainer>;

// Docker's own keys begin with Ctrl-P, which agents and shells use. Nobody types these.
const DETACH_KEYS = "ctrl-^,ctrl-],ctrl-^,ctrl-]";
// It runs again at each start, when the agent may have put a `sleep` of its own on PATH.
const KEEPER = ["-i", "PATH=/usr/local/bin:/usr/bin:/bin", "sleep", "2147483647"];
// These act on a program before its first line, so a script cannot drop them in time.
const WITHOUT_START_UP_VARIABLES = [
  "LD_PRELOAD",
  "LD_AUDIT",
  "LD_LIBRARY_PATH",
  "LD_DEBUG",
  "LD_PROFILE",
  "GCONV_PATH",
  "LOCPATH",
  "GLIBC_TUNABLES",
  "SHELLOPTS",
].map((name) => `--env=${name}=`);

export class DockerContainer extends OwnProgramRunner implements Container {
  private restart?: Promise<void>;

  constructor(
    private readonly docker: DockerCommand,
    readonly name: string,
  ) {
    super();
  }

  async create({ image, limits, environment, localNames = [] }: ContainerOptions): Promise<void> {
    const { dialect } = await this.docker.facts();
    const args = [
      "run",
      "--detach",
      "--init",
      "--pull=never",
      ...dialect.containerFlags,
      ...(await runtimeFlags(this.docker)),
      // Only a bridge can be disconnected, and without root it is not Podman's default.
      "--network=bridge",
      `--name=${this.name}`,
      "--cap-drop=ALL",
      "--security-opt=no-new-privileges",
      `--add-host=${HOST_NAME}:${dialect.hostAddress}`,
      ...localNames.map((name) => `--add-host=${name}:127.0.0.1`),
      `--label=${STATE_LABEL}=${stateFolder()}`,
      ...limitFlags(limits),
      ...Object.entries(environment).map(([name, value]) => `--env=${name}=${value}`),
      "--entrypoint=/usr/bin/env",
      image,
      ...KEEPER,
    ];
    const result = await this.docker.attempt(args);
    if (result.exitCode !== 0)
      throw lacksImage(result) ? new MissingImageError(image) : this.docker.failure(args, result);
    await requireLastingFiles(this.docker, this);
  }

  async state(): Promise<ContainerState | undefined> {
    const found = await this.inspect();
    return found && stateOf(found);
  }

  async wake(): Promise<ContainerState | undefined> {
    const found = await this.inspect();
    if (!found) return undefined;
    const { Running, Paused } = found.State;
    if (Running && !Paused) return this.withLoopback(found, { hasJustStarted: false });
    await this.docker.text([Paused ? "unpause" : "start", this.name]);
    const started = await this.inspect();
    return started && this.withLoopback(started, { hasJustStarted: !Paused });
  }

  async stopped(signal: AbortSignal): Promise<void> {
    await this.docker.start(["wait", this.name], { signal }).exited;
  }

  async stop(): Promise<void> {
    const stopNamed = (name: string, seconds: string): Promise<void> =>
      this.unlessMissing(["stop", "-t", seconds, name]);
    await Promise.all([
      stopNamed(this.name, "0"),
      this.services().then((ids) => Promise.all(ids.map((id) => stopNamed(id, SERVICE_GRACE_SECONDS)))),
    ]);
  }

  async remove(): Promise<void> {
    // Podman keeps a container whose network another still uses, and would give each service time to end.
    const services = await this.services();
    if (services.length > 0) await this.docker.attempt(["kill", ...services]);
    await Promise.all(services.map((id) => this.removeNamed(id)));
    await this.removeNamed(this.name);
  }

  async size(): Promise<number> {
    const { stdout } = await this.docker.attempt(["container", "inspect", "--size", "--format={{.SizeRw}}", this.name]);
    return Number(stdout.toString()) || 0;
  }

  oomKills(): Promise<number> {
    return countOomKills(this);
  }

  markedProcesses(mark: string): MarkedProcesses {
    const markFlag = `--env=PATCHLAB_RUN=${mark}`;
    const marked = (argv: readonly string[]): string[] => shellScript(markedScript, ...argv);
    return {
      start: (argv, options) => this.exec([markFlag], marked(argv), options),
      attach: async (argv, signal, terminal) => {
        const flags = terminal || (isatty(0) && isatty(1)) ? await terminalFlags(this.docker) : [];
        const args = ["exec", markFlag, "--interactive", ...flags, this.name, ...marked(argv)];
        return this.docker.attach(args, { signal, terminal });
      },
      // Ending `docker exec` would leave the processes running, so they are ended inside.
      stop: (reach, signal) => this.succeeds(shellScript(stopScript, mark, reach), { signal }),
    };
  }

  endAllProcesses(): Promise<void> {
    // Those who ask at the same time share one restart, so that none ends what another starts afterwards.
    this.restart ??= this.restartAtOnce().finally(() => {
      this.restart = undefined;
    });
    return this.restart;
  }

  startService(service: Service, options: ServiceOptions): Promise<void> {
    return new DockerService(this.docker, this, service).start(options);
  }

  async isolateNetwork(): Promise<void> {
    const networks = Object.keys((await this.inspect())?.NetworkSettings.Networks ?? {});
    if (networks.includes("none")) return;
    for (const network of networks) await this.docker.text(["network", "disconnect", network, this.name]);
    await (await this.docker.facts()).dialect.finishIsolation(this.docker, this);
  }

  async pointHostNameAtLoopback(): Promise<void> {
    const argv = ["/usr/bin/env", "-i", ...shellScript(repointScript, HOST_NAME)];
    const result = await finish(this.execOwn(["--user=0"], argv));
    if (result.exitCode !== 0) throw this.failure(argv, result);
  }

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.execOwn([], shellScript(ownScript, ...argv), options);
  }

  failure(_argv: readonly string[], { exitCode, stderr }: RunResult): Error {
    return new PatchlabError(`A step in ${this.name} exited with ${exitCode}\n${lastLines(stderr, 15)}`.trimEnd());
  }

  private services(): Promise<string[]> {
    return this.docker.lines(["ps", "--all", "--quiet", `--filter=label=${OWNER_LABEL}=${this.name}`]);
  }

  private async removeNamed(name: string): Promise<void> {
    const args = ["rm", "--force", "--volumes", name];
    const deadline = Date.now() + REMOVAL_WAIT_MS;
    let result = await this.docker.attempt(args);
    // The engine carries on with the removal that a killed command asked for.
    while (/already in progress/.test(result.stderr) && Date.now() < deadline) {
      await Bun.sleep(100);
      result = await this.docker.attempt(args);
    }
    if (result.exitCode !== 0 && !isMissing(result)) throw this.docker.failure(args, result);
  }

  private execOwn(flags: readonly string[], argv: readonly string[], options?: RunOptions): Child {
    return this.exec([...flags, ...WITHOUT_START_UP_VARIABLES], argv, options);
  }

  private exec(flags: readonly string[], argv: readonly string[], options: RunOptions = {}): Child {
    const stdin = options.input === undefined ? [] : ["--interactive"];
    return this.docker.start(["exec", ...flags, ...stdin, this.name, ...argv], options);
  }

  private async restartAtOnce(): Promise<void> {
    await this.unlessMissing(["restart", "-t", "0", this.name]);
    const found = await this.inspect();
    if (found) await this.withLoopback(found, { hasJustStarted: true });
  }

  /** Only a locked container on Podman is on no network, so no other pays for this. */
  private async withLoopback(found: InspectedContainer, start: { hasJustStarted: boolean }): Promise<ContainerState> {
    const networks = Object.keys(found.NetworkSettings.Networks);
    if (networks.some((name) => name !== DEAD_END)) return stateOf(found);
    const { dialect } = await this.docker.facts();
    await dialect.repairLoopback?.(this.docker, this, { ...start, isOnDeadEnd: networks.length > 0 });
    return { ...stateOf(found), address: "", gateway: "" };
  }

  private async unlessMissing(args: readonly string[]): Promise<void> {
    const result = await this.docker.attempt(args);
    if (result.exitCode !== 0 && !isMissing(result)) throw this.docker.failure(args, result);
  }

  private inspect(): Promise<InspectedContainer | undefined> {
    return this.docker.inspect("container", this.name, InspectedContainer);
  }
}

function stateOf({ State, NetworkSettings }: InspectedContainer): ContainerState {
  const [network] = Object.values(NetworkSettings.Networks);
  return {
    isRunning: State.Running,
    startedAt: State.StartedAt,
    address: network?.IPAddress ?? "",
    gateway: network?.Gateway ?? "",
  };
}

async function terminalFlags(docker: DockerCommand): Promise<string[]> {
  const { dialect, clientVersion } = await docker.facts();
  const variables = TERMINAL_VARIABLES.filter((name) => process.env[name]).map((name) => `--env=${name}`);
  return ["--tty", ...variables, ...(dialect.takesDetachKeys(clientVersion) ? [`--detach-keys=${DETACH_KEYS}`] : [])];
}
