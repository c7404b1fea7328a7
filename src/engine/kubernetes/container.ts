import { messageOf, PatchlabError } from "../../support/errors.ts";
import { Events } from "../../support/events.ts";
import type { Child, RunOptions, RunResult } from "../../support/process.ts";
import { finish } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import type { Container, ContainerOptions, ContainerState, MarkedProcesses, Waiting } from "../container.ts";
import { TOOL_FOLDER } from "../images.ts";
import { OwnProgramRunner } from "../own-programs.ts";
import { countOomKills } from "../probes.ts";
import markedScript from "../scripts/marked-program.sh" with { type: "text" };
import ownScript from "../scripts/own-program.sh" with { type: "text" };
import stopScript from "../scripts/stop.sh" with { type: "text" };
import type { Service, ServiceOptions } from "../service.ts";
import type { StartProgram } from "./attach.ts";
import { attach } from "./attach.ts";
import { channelTo, closeChannelTo } from "./channels.ts";
import type { ClusterImages } from "./images/images.ts";
import type { Kubectl } from "./kubectl.ts";
import { isolatePod } from "./lock/isolate.ts";
import { witnessManifest } from "./lock/witness.ts";
import { ownerId } from "./owner.ts";
import { inTurn } from "./pod/admit.ts";
import { CHANNELS_FOLDER, ENVIRONMENT_FILE, sandboxManifest } from "./pod/manifest.ts";
import { isOver, isRunning, MAIN, type Pod, readPod, removePod, statusOf, watchPod } from "./pod/pod.ts";
import { startSidecar } from "./pod/sidecar.ts";
import { PullError, untilRunning } from "./pod/start.ts";

const WITH_VARIABLES = `. ${ENVIRONMENT_FILE}; export PATCHLAB_RUN="$1"; shift; exec "$@"`;
/** `kill -1` spares the first process and the caller, and no fork slips past it. */
const END_ALL = `kill -s KILL -- -1; PATH=/usr/bin:/bin; rm -rf ${CHANNELS_FOLDER}/*; echo ended`;
const END_ALL_TRIES = 3;
/** Counts as a start, since no process is older. */
const ENDED_ANNOTATION = "patchlab/processes-ended";
const LONGEST_SIZE_MS = 10_000;
const UNWATCHED: Waiting = { events: new Events(() => {}) };

/** A sandbox's pod. */
export class PodContainer extends OwnProgramRunner implements Container {
  private lastSeen?: Pod;
  private ending?: Promise<void>;

  constructor(
    private readonly kubectl: Kubectl,
    private readonly images: ClusterImages,
    readonly name: string,
  ) {
    super();
  }

  async create(options: ContainerOptions, waiting: Waiting = UNWATCHED): Promise<void> {
    const { kubectl, images, name } = this;
    const image = await images.describeForPod(options);
    const manifest = sandboxManifest(kubectl.address, { name, owner: await ownerId(), image, options });
    let isMade = false;
    try {
      await inTurn(kubectl, waiting, async (admit) => {
        const pod = await admit(manifest);
        isMade = true;
        if (options.willBeIsolated) await admit(witnessManifest(kubectl.address, pod), pod);
      });
      await untilRunning(kubectl, name, waiting);
      await images.complete(this, options, waiting);
    } catch (error) {
      if (error instanceof PullError) await images.notePullFailure(options.image);
      if (isMade) await this.remove().catch((failure) => waiting.events.warn(messageOf(failure)));
      throw error;
    }
  }

  async state(): Promise<ContainerState | undefined> {
    this.lastSeen = await readPod(this.kubectl, this.name);
    // A connection to a lost node would take long to fail.
    if (!this.lastSeen) closeChannelTo(this.kubectl, this.name, `The pod ${this.name} is gone`);
    return this.lastSeen && stateOf(this.lastSeen);
  }

  /** The node starts a stopped container again by itself. */
  async wake(): Promise<ContainerState | undefined> {
    const state = await this.state();
    if (!state || state.isRunning) return state;
    for await (const pod of watchPod(this.kubectl, this.name)) if (isRunning(pod) || isOver(pod)) break;
    return this.state();
  }

  /** A pod cannot give up its share of the quota and keep its files. */
  stop(): Promise<void> {
    return this.remove();
  }

  async stopped(signal: AbortSignal): Promise<void> {
    try {
      for await (const pod of watchPod(this.kubectl, this.name, signal)) if (!isRunning(pod)) return;
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  remove(): Promise<void> {
    closeChannelTo(this.kubectl, this.name, `The pod ${this.name} is gone`);
    return removePod(this.kubectl, this.name);
  }

  async size(): Promise<number> {
    const signal = AbortSignal.timeout(LONGEST_SIZE_MS);
    const { stdout } = await this.attempt(shellScript(`du -skc "$HOME" ${TOOL_FOLDER} | tail -n 1`), { signal });
    return 1024 * Number.parseInt(stdout.toString(), 10) || 0;
  }

  /** Under cgroups 2 the kernel ends the whole container, which then counts from zero. */
  async oomKills(): Promise<number> {
    const status = this.lastSeen && statusOf(this.lastSeen);
    const restarts = status?.lastState.terminated?.reason === "OOMKilled" ? status.restartCount : 0;
    return restarts + (await countOomKills(this));
  }

  markedProcesses(mark: string): MarkedProcesses {
    const marked = (argv: readonly string[]): string[] =>
      shellScript(WITH_VARIABLES, mark, ...shellScript(markedScript, ...argv));
    const run: StartProgram = (argv, options) => this.run(argv, options);
    return {
      start: (argv, options) => run(marked(argv), options),
      attach: (argv, signal, terminal) => attach(run, marked(argv), { signal, terminal }),
      stop: (reach, signal) => this.succeeds(shellScript(stopScript, mark, reach), { signal }),
    };
  }

  endAllProcesses(): Promise<void> {
    // Those who ask at the same time share one round, so that none ends what another starts afterwards.
    this.ending ??= this.endAllAtOnce().finally(() => {
      this.ending = undefined;
    });
    return this.ending;
  }

  startService(service: Service, options: ServiceOptions): Promise<void> {
    return startSidecar(this.kubectl, this, service, options);
  }

  async isolateNetwork(waiting: Waiting = UNWATCHED): Promise<void> {
    const pod = await readPod(this.kubectl, this.name);
    if (!pod) throw new PatchlabError(`The pod ${this.name} is gone`);
    await isolatePod(this.kubectl, pod, this, waiting);
  }

  /** It always does: there is no other way from a pod to this machine. */
  async pointHostNameAtLoopback(): Promise<void> {}

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.run(shellScript(ownScript, ...argv), options);
  }

  failure(_argv: readonly string[], { exitCode, stderr }: RunResult): Error {
    return new PatchlabError(`A step in ${this.name} exited with ${exitCode}\n${lastLines(stderr, 15)}`.trimEnd());
  }

  private run(argv: readonly string[], options?: RunOptions): Child {
    return channelTo(this.kubectl, this.name).start(argv, options);
  }

  /** Not over a channel, whose helpers end too. */
  private async endAllAtOnce(): Promise<void> {
    const { kubectl, name } = this;
    closeChannelTo(kubectl, name, "All processes of the container were ended");
    const args = ["exec", name, `--container=${MAIN}`, "--", ...shellScript(END_ALL)];
    for (let tries = 1; ; tries++) {
      if (!(await this.state())?.isRunning) return;
      const result = await finish(kubectl.start(args));
      if (result.stdout.toString() === "ended\n") break;
      if (tries === END_ALL_TRIES) throw this.failure(args, result);
    }
    await kubectl.text(["annotate", "--overwrite", "pod", name, `${ENDED_ANNOTATION}=${new Date().toISOString()}`]);
  }
}

function stateOf(pod: Pod): ContainerState {
  const times = [statusOf(pod)?.state.running?.startedAt, pod.metadata.annotations[ENDED_ANNOTATION]];
  // The node's clock and ours cannot be compared, so both are kept.
  return { isRunning: isRunning(pod), startedAt: times.filter(Boolean).join(" "), address: "", gateway: "" };
}
