// Turns compose's services into ours, and refuses what would let one out of the sandbox.
import { isAbsolute, posix, relative, resolve } from "node:path";
import { type BaseBuild, IMAGE_REFERENCE } from "../../engine/images.ts";
import type { Service } from "../../engine/service.ts";
import { PatchlabError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { Folder } from "../folder.ts";
import type { ComposeConfig, ComposeService } from "./config.ts";

const REFUSED_KEYS = [
  "privileged",
  "devices",
  "device_cgroup_rules",
  "gpus",
  "use_api_socket",
  "volumes_from",
  "provider",
];
const NAMESPACE_KEYS = ["network_mode", "pid", "ipc", "uts", "userns_mode", "cgroup"];
const UNUSED_KEYS = ["cap_add", "security_opt", "sysctls", "ulimits", "extra_hosts", "post_start"];
const ENGINE_SOCKET = /(docker|podman|containerd)[^/]*\.sock$|^\/(var\/)?run\/?$/;
const HOST_LABEL = /^\w[\w.-]*$/;

/** The wanted services and those that they need, each after its dependencies. */
export function toServices(config: ComposeConfig, wanted: readonly string[], place: ServicePlace): Service[] {
  const ordered = new Map<string, ComposeService>();
  const visit = (name: string): void => {
    const service = config.services[name];
    if (!service || ordered.has(name)) return;
    for (const other of Object.keys(service.depends_on)) visit(other);
    ordered.set(name, service);
  };
  for (const name of wanted) visit(name);
  const awaited = [...ordered.values()].flatMap(({ depends_on }) => Object.entries(depends_on));
  const jobs = awaited
    .filter(([, { condition }]) => condition === "service_completed_successfully")
    .map(([name]) => name);
  const services = [...ordered].map(([name, service]) => {
    requireConfined(name, service);
    return { ...describe(name, service, config, place), runsOnce: jobs.includes(name) };
  });
  requireDistinctPorts(services);
  return services;
}

export interface ServicePlace {
  /** The compose file's folder, and its name there. */
  readonly folder: Folder;
  readonly file: string;
  /** Of the repository. */
  readonly containerPath: string;
  readonly exclude: readonly string[];
}

function requireConfined(name: string, service: ComposeService): void {
  const refused = [
    ...REFUSED_KEYS.filter((key) => service[key]),
    ...NAMESPACE_KEYS.filter((key) => /^(host$|container:)/.test(String(service[key]))).map(
      (key) => `${key}: ${service[key]}`,
    ),
    ...service.volumes.flatMap(({ source = "" }) =>
      ENGINE_SOCKET.test(source) ? `the engine's socket, ${source}` : [],
    ),
  ];
  if (refused.length === 0) return;
  throw new PatchlabError(`The service ${name} is refused, because it asks for ${refused.join(", ")}`, {
    hints: ["That would reach outside the sandbox. Run it yourself, and pass its port with --host-port"],
  });
}

function describe(
  name: string,
  service: ComposeService,
  config: ComposeConfig,
  place: ServicePlace,
): Omit<Service, "runsOnce"> {
  const { image = "", hostname, container_name, networks, healthcheck } = service;
  const unused = UNUSED_KEYS.filter((key) => service[key]);
  if (unused.length > 0) place.folder.ignore(place.file, `the service ${name} runs without ${unused.join(", ")}`);
  if (!service.build && !IMAGE_REFERENCE.test(image))
    throw new PatchlabError(`The service ${name} has no usable image`);
  const aliases = [hostname, container_name, ...Object.values(networks).flatMap((network) => network?.aliases ?? [])];
  const ports = service.ports.filter(({ protocol }) => protocol === "tcp");
  return {
    name,
    aliases: aliases.filter((alias): alias is string => alias !== name && HOST_LABEL.test(alias ?? "")),
    image,
    build: service.build && buildOf(name, service.build, place),
    entrypoint: service.entrypoint ?? undefined,
    command: service.command ?? undefined,
    environment: withValues(service.environment),
    platform: service.platform,
    user: service.user,
    workingFolder: service.working_dir,
    sharedMemoryBytes: service.shm_size,
    healthCheck: healthcheck?.disable ? ["NONE"] : (healthcheck?.test ?? undefined),
    ports: ports.map(({ target, published }) => ({ port: target, published: Number(published) || undefined })),
    files: filesOf(name, service, config, place),
    dependsOn: Object.keys(service.depends_on),
  };
}

function filesOf(name: string, service: ComposeService, config: ComposeConfig, place: ServicePlace): Service["files"] {
  const granted = (kind: "configs" | "secrets", folder: string): { source?: string; target: string }[] =>
    service[kind].map(({ source, target = source }) => ({
      source: config[kind][source]?.file,
      target: posix.resolve(folder, target),
    }));
  const bound = service.volumes.filter(({ type }) => type === "bind");
  const { root } = place.folder.tree;
  return [...bound, ...granted("configs", "/"), ...granted("secrets", "/run/secrets")].flatMap(({ source, target }) => {
    if (source && isInside(root, source))
      return { source: posix.join(place.containerPath, relative(root, source)), target: posix.resolve("/", target) };
    place.folder.ignore(place.file, `the service ${name} goes without ${target}, which is no file of the repository`);
    return [];
  });
}

function buildOf(
  name: string,
  build: NonNullable<ComposeService["build"]>,
  { folder, exclude }: ServicePlace,
): BaseBuild {
  const { root } = folder.tree;
  const isOwn = isAbsolute(build.context) && isInside(root, build.context);
  const context = relative(root, build.context);
  const text =
    build.dockerfile_inline ??
    new Folder(folder.tree, "").text(relative(root, resolve(build.context, build.dockerfile)));
  if (!isOwn || text === undefined)
    throw new PatchlabError(`The service ${name} is built from files that are not in the repository`);
  return {
    root,
    exclude,
    file: context,
    dockerfile: { text, context, target: build.target, args: withValues(build.args) },
  };
}

function withValues(variables: Readonly<Record<string, string | null>>): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter((entry): entry is [string, string] => entry[1] !== null));
}

function requireDistinctPorts(services: readonly Service[]): void {
  const owners = new Map<number, string>();
  for (const { name, ports } of services) {
    for (const port of ports.flatMap(({ port, published }) => [port, published ?? port])) {
      const owner = owners.getOrInsert(port, name);
      if (owner === name) continue;
      throw new PatchlabError(
        `The services ${owner} and ${name} both use port ${port}, and they would share one localhost`,
        {
          hints: ["Start only one of them, or have one listen on another port"],
        },
      );
    }
  }
}
