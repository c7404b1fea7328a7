// Tries a real sandbox, by the same steps as `create` and `resume`, on a repository that holds nothing.
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isVersion2 } from "../adapters/opencode/install.ts";
import { findLoopbackModels } from "../adapters/opencode/models/list-local.ts";
import { createSandbox } from "../sandbox/create.ts";
import { removeSandbox } from "../sandbox/destroy.ts";
import { type OpenRequest, resumeSandbox } from "../sandbox/resume.ts";
import type { ReadySandbox } from "../sandbox/session/session.ts";
import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { type Check, ok, runCheck } from "../support/diagnosis.ts";
import { FileSet } from "../support/file-set.ts";
import { nameList } from "../support/text.ts";
import { Git } from "../workspace/git.ts";

export interface TrialOptions extends Pick<OpenRequest, "network" | "signal"> {
  readonly baseImage?: string;
}

export async function* trySandbox(options: TrialOptions): AsyncIterable<Check> {
  await using cleanUp = new AsyncDisposableStack();
  const folder = await realpath(await mkdtemp(join(tmpdir(), "patchlab-doctor-")));
  cleanUp.defer(() => rm(folder, { recursive: true, force: true }));

  let sandbox: Sandbox | undefined;
  yield await runCheck("sandbox", async () => {
    using ready = await createEmptySandbox(folder, options);
    sandbox = cleanUp.adopt(ready.sandbox, removeSandbox);
    return ok(`OpenCode ${sandbox.record.tool.version} on ${sandbox.record.baseImage}`);
  });
  if (sandbox) yield* tryModels(sandbox, options);
}

async function* tryModels(sandbox: Sandbox, options: TrialOptions): AsyncIterable<Check> {
  const served = await findLoopbackModels(isVersion2(sandbox.record.tool.version));
  for (const [url, models] of Map.groupBy(served, ({ url }) => url)) {
    const names = models.map(({ name }) => name);
    const launch = { mode: "prompt", passthrough: [], model: names[0] } as const;
    yield await runCheck("model", async () => {
      using _ready = await resumeSandbox(sandbox, { ...options, launch, context: new FileSet() });
      return ok(`A container reaches ${new URL(url).host}, which serves ${nameList(names, 4)}`);
    });
  }
}

async function createEmptySandbox(folder: string, options: TrialOptions): Promise<ReadySandbox> {
  const git = new Git(folder);
  const identity = ["-c", "user.name=patchlab", "-c", "user.email=patchlab@localhost"];
  await git.text(["init", "--quiet"]);
  await git.text([...identity, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Nothing"]);
  return createSandbox({
    ...options,
    launch: { mode: "none", passthrough: [] },
    context: new FileSet(),
    sources: [{ path: folder }],
    filter: { include: [], exclude: [], includeSecrets: false },
    tool: "opencode",
    ...{ packs: [], copies: [], trustFlags: [], limits: {} },
    ...{ installs: false, usesCache: false, forceRebuild: false },
  });
}
