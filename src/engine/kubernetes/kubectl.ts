import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import type { Child, RunOptions, RunResult } from "../../support/process.ts";
import { commandFailure, start } from "../../support/process.ts";
import { Runner } from "../../support/runner.ts";
import { displayCommand, lastLines } from "../../support/text.ts";
import { type ClusterAddress, SETTINGS_PLACE } from "./settings.ts";

/** What Go says of a server that is away, and the API server of itself. */
const NO_ANSWER =
  /unable to connect to the server|connection (to the server .* was )?(refused|reset|lost)|dial tcp|timeout|deadline exceeded|\bEOF\b|ServiceUnavailable|TooManyRequests|etcdserver:/i;
/** How long a cluster that has answered before may be away. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 2000;

/** The contexts that have answered this process. */
const answered = new Set<string>();

/** The `kubectl` command, aimed at one namespace. */
export class Kubectl extends Runner {
  constructor(readonly address: ClusterAddress) {
    super();
  }

  /** For messages. */
  get place(): string {
    const { namespace, context } = this.address;
    return context ? `the namespace ${namespace} of ${context}` : "this pod's namespace";
  }

  command(args: readonly string[]): string[] {
    const { context, namespace } = this.address;
    const flags = Object.entries({ context, namespace }).flatMap(([flag, value]) =>
      value ? `--${flag}=${value}` : [],
    );
    return ["kubectl", ...flags, ...args];
  }

  start(args: readonly string[], options: RunOptions = {}): Child {
    return start(this.command(args), { detached: true, ...options });
  }

  /** Outlasts a restart of the API server, so every command must be safe to repeat. */
  override async attempt(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const { context } = this.address;
    for (const deadline = performance.now() + PATIENCE_MS; ; await Bun.sleep(RETRY_MS)) {
      const result = await super.attempt(args, options);
      options.signal?.throwIfAborted();
      if (result.exitCode === 0) answered.add(context);
      const isWorthRepeating = answered.has(context) && performance.now() < deadline;
      if (!isWorthRepeating || !hasNoAnswer(result)) return result;
    }
  }

  /** Nothing when there is no such object. */
  async get<T>(schema: v.GenericSchema<unknown, T>, ...what: readonly string[]): Promise<T | undefined> {
    const text = await this.text(["get", ...what, "--ignore-not-found", "--output=json"]);
    return text ? parseJson(schema, text, "The cluster's answer") : undefined;
  }

  async list<T>(schema: v.GenericSchema<unknown, T>, ...what: readonly string[]): Promise<T[]> {
    return (await this.get(v.object({ items: v.array(schema) }), ...what))?.items ?? [];
  }

  /** Makes the object, or changes it to match. It goes on stdin, and comes back on stdout. */
  tryApply(manifest: object): Promise<RunResult> {
    const flags = ["--server-side", "--force-conflicts", "--field-manager=patchlab", "--validate=false"];
    return this.attempt(["apply", ...flags, "--output=json", "--filename=-"], { input: JSON.stringify(manifest) });
  }

  async apply(manifest: object): Promise<void> {
    const result = await this.tryApply(manifest);
    if (result.exitCode !== 0) throw this.failure(["apply"], result);
  }

  /** Succeeds for an object that is gone already. */
  tryDelete(...what: readonly string[]): Promise<RunResult> {
    return this.attempt(["delete", ...what, "--ignore-not-found", "--interactive=false"]);
  }

  failure(args: readonly string[], result: RunResult): Error {
    const detail = lastLines(result.stderr, 1);
    if (hasNoAnswer(result)) {
      return new PatchlabError(`The cluster does not answer\n${detail}`, {
        hints: [`Check your connection with: ${displayCommand(this.command(["get", "pods"]))}`],
      });
    }
    if (/Unauthorized|provide credentials|is forbidden: User/.test(detail)) {
      return new PatchlabError(`You may not do this in ${this.place}\n${detail}`, {
        hints: [`Log in to the cluster, ask for its edit role there, or set namespace under ${SETTINGS_PLACE}`],
      });
    }
    return commandFailure(["kubectl", ...args], result);
  }
}

function hasNoAnswer({ exitCode, stderr }: RunResult): boolean {
  return exitCode !== 0 && NO_ANSWER.test(lastLines(stderr, 1));
}
