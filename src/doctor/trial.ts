// Tries a real sandbox, by the same steps as `create` and `resume`, on a repository that holds nothing.

import { realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import type { App } from "../sandbox/app.ts";
import { createSandbox } from "../sandbox/create.ts";
import { removeSandbox } from "../sandbox/destroy.ts";
import type { NetworkOptions } from "../sandbox/network/policy.ts";
import { resumeSandbox } from "../sandbox/resume.ts";
import { PLAIN_OPTIONS, resolveSpec } from "../sandbox/spec/resolve.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { type Check, ok, runCheck } from "../support/diagnosis.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { nameList } from "../support/text.ts";
import type { BuiltInTool, ToolDoctor } from "../tools/registry.ts";
import { NO_LAUNCH } from "../tools/tool.ts";
import { Git } from "../workspace/git/git.ts";

export interface TrialOptions {
  readonly engine?: string;
  readonly baseImage?: string;
  readonly network: NetworkOptions;
  readonly signal: AbortSignal;
}

interface ToolOnTrial {
  readonly tool: BuiltInTool;
  readonly doctor?: ToolDoctor;
}

export async function* trySandbox(
  app: App,
  { tool, doctor }: ToolOnTrial,
  options: TrialOptions,
): AsyncIterable<Check> {
  const { engine, baseImage, network, signal } = options;
  await using cleanUp = new AsyncDisposableStack();
  const folder = cleanUp.use(await temporaryFolder(await realpath(tmpdir()))).path;

  let sandbox: Sandbox | undefined;
  yield await runCheck("sandbox", async () => {
    await makeEmptyRepository(folder);
    const spec = await resolveSpec(app, {
      ...PLAIN_OPTIONS,
      sources: [{ path: folder }],
      tool: tool.name,
      engine,
      baseImage,
    });
    using ready = await createSandbox(app, spec, { launch: NO_LAUNCH, network, context: {} }, signal);
    sandbox = cleanUp.adopt(ready.sandbox, async (made) => {
      using locked = await made.lock();
      await removeSandbox(locked);
    });
    return ok(`${tool.displayName} ${spec.tool.version} on ${spec.baseImage}`);
  });
  if (sandbox && doctor) yield* tryModels(sandbox, doctor, options);
}

async function* tryModels(sandbox: Sandbox, doctor: ToolDoctor, options: TrialOptions): AsyncIterable<Check> {
  const served = await doctor.listLocalModels(sandbox.record.tool.version);
  for (const [url, models] of Map.groupBy(served, ({ url }) => url)) {
    const names = models.map(({ name }) => name);
    const launch = { mode: "prompt", passthrough: [], model: names[0] } as const;
    yield await runCheck("model", async () => {
      using _ready = await resumeSandbox(sandbox, { launch, network: options.network, context: {} }, options.signal);
      return ok(`A container reaches ${new URL(url).host}, which serves ${nameList(names, 4)}`);
    });
  }
}

async function makeEmptyRepository(folder: string): Promise<void> {
  const git = new Git(folder);
  const identity = ["-c", "user.name=patchlab", "-c", "user.email=patchlab@localhost"];
  await git.text(["init", "--quiet"]);
  await git.text([...identity, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Nothing"]);
}
