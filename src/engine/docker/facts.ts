// What an engine says about itself. The answer shows which dialect it speaks, whatever its program is called.

import * as v from "valibot";
import { parseJson } from "../../support/json.ts";
import type { Runner } from "../../support/runner.ts";
import type { Capacity } from "../limits.ts";
import { type Dialect, DOCKER_DIALECT, PODMAN_DIALECT, PODMAN_SOCKET_DIALECT } from "./dialects.ts";

export interface EngineFacts {
  readonly dialect: Dialect;
  readonly capacity: Capacity;
  readonly defaultRuntime: string;
  readonly clientVersion: string;
  readonly hasContainerdStore: boolean;
}

const DockerInfo = v.object({
  MemTotal: v.number(),
  NCPU: v.number(),
  MemoryLimit: v.optional(v.boolean(), true),
  CpuCfsQuota: v.optional(v.boolean(), true),
  PidsLimit: v.optional(v.boolean(), true),
  CgroupVersion: v.optional(v.string()),
  SecurityOptions: v.nullish(v.array(v.string()), []),
  DefaultRuntime: v.optional(v.string(), "runc"),
  InitBinary: v.optional(v.string()),
  DriverStatus: v.nullish(v.array(v.array(v.string())), []),
  ClientInfo: v.nullish(v.object({ Version: v.optional(v.string()) })),
});

const PodmanInfo = v.object({
  host: v.object({
    memTotal: v.number(),
    cpus: v.number(),
    cgroupControllers: v.nullish(v.array(v.string()), []),
    ociRuntime: v.object({ name: v.string() }),
  }),
});

export async function readFacts(docker: Runner): Promise<EngineFacts> {
  const args = ["info", "--format", "{{json .}}"];
  const result = await docker.attempt(args);
  const answer = result.stdout.toString();
  const info =
    result.exitCode === 0 && parseJson(v.union([DockerInfo, PodmanInfo]), answer, "The engine's description of itself");
  if (info && "host" in info) return podmanFacts(info);
  if (info && info.NCPU > 0) return dockerFacts(docker, info);
  // `info` succeeds without an engine, so another command has to say what is wrong.
  await docker.text(["version"]);
  throw docker.failure(args, result);
}

function podmanFacts({ host }: v.InferOutput<typeof PodmanInfo>): EngineFacts {
  const has = (controller: string): boolean => host.cgroupControllers.includes(controller);
  return {
    dialect: PODMAN_DIALECT,
    capacity: {
      memory: host.memTotal,
      cpus: host.cpus,
      enforces: { memory: has("memory"), cpus: has("cpu"), pids: has("pids"), blkioWeight: has("io") || has("blkio") },
    },
    defaultRuntime: host.ociRuntime.name,
    clientVersion: "",
    hasContainerdStore: false,
  };
}

async function dockerFacts(docker: Runner, info: v.InferOutput<typeof DockerInfo>): Promise<EngineFacts> {
  // Docker names its init program, and is spared the second question.
  const isPodman = !info.InitBinary && (await docker.text(["version"])).includes("Podman Engine");
  // Podman claims what the kernel could do, but under cgroups 1 only root can set a limit.
  const mayLimit = !(info.SecurityOptions.includes("name=rootless") && info.CgroupVersion === "1");
  return {
    dialect: isPodman ? PODMAN_SOCKET_DIALECT : DOCKER_DIALECT,
    capacity: {
      memory: info.MemTotal,
      cpus: info.NCPU,
      enforces: {
        memory: mayLimit && info.MemoryLimit,
        cpus: mayLimit && info.CpuCfsQuota,
        pids: mayLimit && info.PidsLimit,
        blkioWeight: mayLimit,
      },
    },
    defaultRuntime: info.DefaultRuntime,
    clientVersion: info.ClientInfo?.Version ?? "0",
    hasContainerdStore: info.DriverStatus.flat().some((word) => word.includes("io.containerd.snapshotter")),
  };
}
