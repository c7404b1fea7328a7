// What `create` would do. It needs no engine, asks nothing and keeps nothing.

import { join } from "node:path";
import { openPermissions, type Permission } from "../config/trust.ts";
import type { Toolchain } from "../project/toolchain.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { BOUNDS } from "../workspace/history/bounds.ts";
import { takeSnapshot } from "../workspace/snapshot/snapshot.ts";
import type { App } from "./app.ts";
import { borrowRepository } from "./provision/baselines.ts";
import { type CreateOptions, decideSpec } from "./spec/resolve.ts";
import type { SandboxSpec } from "./spec/spec.ts";
import type { SetupStep } from "./state/plan.ts";

/** Scripts read it, so fields may be added but never changed. */
export interface Preview {
  readonly tool: string;
  readonly baseImage: string;
  /** Completes "because …". */
  readonly baseReason: string;
  readonly toolchains: readonly Toolchain[];
  /** The images that programs are copied from. */
  readonly addedImages: readonly string[];
  readonly systemPackages: readonly string[];
  /** Their names. */
  readonly variables: readonly string[];
  readonly setup: readonly SetupStep[];
  /** The files and variables that set-up alone gets. */
  readonly setupSecrets: readonly string[];
  readonly services: readonly string[];
  /** The origins of the package registries in the user's settings. */
  readonly mirrors: readonly string[];
  /** From the root, or in full when there are several repositories. */
  readonly withheld: readonly string[];
  readonly ignored: readonly string[];
  /** What `create` would ask the user to allow. */
  readonly needsTrust: readonly string[];
}

export async function previewSandbox(app: App, options: CreateOptions): Promise<Preview> {
  const asked: Permission[] = [];
  const spec = await decideSpec(app, { ...options, isDryRun: true }, async (permissions) => {
    asked.push(...(await openPermissions(permissions, options.trustFlags)));
  });
  const { imageParts = [], systemPackages, environment, setup } = spec.plan;
  const partPackages = imageParts.flatMap((part) => (!part.onlyIfMissing && part.systemPackages) || []);
  return {
    tool: spec.tool.name,
    baseImage: spec.baseImage,
    baseReason: spec.baseReason ?? "--image names it",
    toolchains: spec.toolchains,
    addedImages: imageParts.map(({ image }) => image),
    systemPackages: [...new Set([...systemPackages, ...partPackages])].sort(),
    variables: [...Object.keys({ ...environment, ...spec.variables }), ...spec.tool.hostVariables],
    setup,
    services: spec.plan.services.map(({ name }) => name),
    setupSecrets: [...spec.plan.setupSecrets.files.map((path) => `~/${path}`), ...spec.plan.setupSecrets.variables],
    mirrors: spec.plan.mirrors.origins,
    withheld: await withheldFiles(spec.repositories),
    ignored: spec.ignored,
    needsTrust: asked.flatMap(({ path, effects }) => effects.map((effect) => `${path} wants to ${effect}`)),
  };
}

/** By the snapshot itself, so that the list cannot differ from the real one. */
async function withheldFiles(repositories: SandboxSpec["repositories"]): Promise<string[]> {
  await using scratch = await temporaryFolder();
  const withheld: string[] = [];
  for (const [index, { head, ...placement }] of repositories.entries()) {
    const repository = await borrowRepository(placement, join(scratch.path, String(index)));
    const snapshot = await takeSnapshot(repository, head, placement.scope, { bounds: { ...BOUNDS, commits: 0 } });
    withheld.push(...snapshot.withheld.map((path) => (repositories.length > 1 ? join(placement.root, path) : path)));
  }
  return withheld;
}
