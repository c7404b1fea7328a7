// The JSON that `list` and `inspect` print. Scripts depend on it: add keys, and never change one.

import type { ContainerSummary } from "../engine/engine.ts";
import { messageOf } from "../support/errors.ts";
import type { ToolChoice } from "../tools/registry.ts";
import { describeNetwork, type NetworkDescription } from "./network/status.ts";
import type { Overview } from "./overview.ts";
import { overviewOf } from "./overview.ts";
import type { SandboxRecord } from "./state/record.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** `working`: a session runs. `idle`: only the container does. `unknown`: the engine does not answer. */
export type SandboxStatus = "working" | "idle" | "stopped" | "no container" | "unknown";

export interface SandboxDescription
  extends NetworkDescription,
    Overview,
    Pick<SandboxRecord, "id" | "createdAt" | "engine" | "limits" | "baseImage" | "image" | "sessions"> {
  readonly status: SandboxStatus;
  readonly tool: Pick<ToolChoice, "name" | "version" | "packs">;
  readonly container: string;
  readonly services: readonly string[];
  /** The sandbox's folder on the host. */
  readonly archive: string;
  readonly conversation: NonNullable<SandboxRecord["conversation"]> | null;
  readonly repositories: readonly {
    readonly root: string;
    readonly sources: readonly string[];
    readonly containerPath: string;
    readonly branch: string;
    readonly baseline: string;
    readonly tip: string;
    readonly withheld: readonly string[];
    readonly refused: readonly string[];
  }[];
}

export async function describeSandboxes(sandboxes: readonly Sandbox[]): Promise<SandboxDescription[]> {
  const listings = new Map<string, Promise<ContainerSummary[] | undefined>>();
  const containersBeside = ({ engine, events }: Sandbox): Promise<ContainerSummary[] | undefined> => {
    const key = JSON.stringify(engine.address);
    const listing = listings.get(key) ?? engine.listContainers().catch((error) => void events.warn(messageOf(error)));
    listings.set(key, listing);
    return listing;
  };
  return Promise.all(
    sandboxes.map(async (sandbox) => describe(sandbox, statusOf(sandbox, await containersBeside(sandbox)))),
  );
}

function statusOf(sandbox: Sandbox, containers: readonly ContainerSummary[] | undefined): SandboxStatus {
  if (!containers) return "unknown";
  const container = containers.find(({ name }) => name === sandbox.container.name);
  if (!container?.isRunning) return container ? "stopped" : "no container";
  return sandbox.isBusyElsewhere() ? "working" : "idle";
}

async function describe(sandbox: Sandbox, status: SandboxStatus): Promise<SandboxDescription> {
  const { record, container, store } = sandbox;
  const { id, createdAt, engine, tool, baseImage, image, limits, sessions } = record;
  return {
    id,
    ...(await overviewOf(sandbox)),
    status,
    createdAt,
    engine,
    baseImage,
    image,
    limits,
    tool: { name: tool.name, version: tool.version, packs: tool.packs },
    container: container.name,
    services: record.plan.services.map(({ name }) => name),
    archive: store.folder,
    conversation: record.conversation ?? null,
    ...(await describeNetwork(sandbox)),
    repositories: record.repositories.map(({ root, scope, containerPath, baseline, work, withheld }) => ({
      root,
      sources: scope.sources,
      containerPath,
      branch: work.branch,
      baseline: baseline.commit,
      tip: work.tip,
      withheld,
      refused: work.refused,
    })),
    sessions: sessions.map(({ startedFrom: _, ...session }) =>
      session.status === "running" && status !== "working" ? { ...session, status: "interrupted" } : session,
    ),
  };
}
