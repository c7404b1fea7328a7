// What a sandbox takes from a dev container. Nothing in it runs on the host, or reads the host's files or variables.

import { join, posix } from "node:path";
import * as v from "valibot";
import type { BaseBuild } from "../../engine/images.ts";
import { VariableName } from "../../support/schemas.ts";
import type { Folder } from "../folder.ts";
import { commandLine } from "../language.ts";
import { ComposeFile, DevContainerFile } from "./schema.ts";

export interface DevContainer {
  /** The folder that it is for. */
  readonly folder: Folder;
  /** From that folder. */
  readonly file: string;
  readonly image?: string;
  readonly dockerfile?: Dockerfile;
  /** Each feature's options, by its address. */
  readonly features: Readonly<Record<string, unknown>>;
  readonly featureOrder: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  /** For `sh`, in order. */
  readonly commands: readonly string[];
  /** On the host. */
  readonly composeFiles: readonly string[];
}

type Dockerfile = NonNullable<BaseBuild["dockerfile"]>;
type Variables = Readonly<Record<string, string | null>>;

/** Where the container comes from, with paths from the dev container's folder. */
interface Origin {
  readonly image?: string;
  readonly build?: { dockerfile: string; context: string; target?: string; args: Variables };
  readonly environment?: Variables;
}

const FILES = [".devcontainer/devcontainer.json", ".devcontainer.json"];
const CONTAINER_OWNED = ["PATH", "HOME", "USER"];

const UNUSED_KEYS: Readonly<Record<string, readonly string[]>> = {
  "a sandbox runs nothing on this machine, and mounts nothing of it": ["initializeCommand", "mounts", "workspaceMount"],
  "a sandbox gets no more rights than any other": ["runArgs", "privileged", "capAdd", "securityOpt"],
  "only the create commands run": ["postStartCommand", "postAttachCommand"],
  "a sandbox publishes no port": ["forwardPorts", "appPort"],
};

/** The nearest, from the source folder upwards. `containerRoot` is where the repository is in the sandbox. */
export function readDevContainer(source: Folder, containerRoot: string): DevContainer | undefined {
  for (const folder of source.lineage) {
    const named = folder.subfolders(".devcontainer").map((name) => `.devcontainer/${name}/devcontainer.json`);
    const [file, ...others] = [...FILES, ...named].filter((name) => folder.text(name) !== undefined);
    if (!file) continue;
    for (const other of others) folder.ignore(other, `the dev container is ${folder.pathOf(file)}`);
    const settings = folder.parse(file, "JSON", DevContainerFile);
    return settings && new Reader(folder, file, posix.join(containerRoot, folder.path)).read(settings);
  }
  return undefined;
}

class Reader {
  constructor(
    private readonly folder: Folder,
    private readonly file: string,
    private readonly workspace: string,
  ) {}

  read(settings: DevContainerFile): DevContainer {
    for (const [why, keys] of Object.entries(UNUSED_KEYS)) {
      const given = keys.filter((key) => settings[key] && !Bun.deepEquals(settings[key], []));
      if (given.length > 0) this.ignore(given.join(", "), why);
    }
    if (settings.build.options) this.ignore("build.options", "they could give the build this machine's files");
    const { image, build, environment } = settings.service ? this.composeOrigin(settings) : this.ownOrigin(settings);
    const commands = [settings.onCreateCommand, settings.updateContentCommand, settings.postCreateCommand];
    return {
      folder: this.folder,
      file: this.file,
      image: image && !build ? this.expand("image", image) : undefined,
      dockerfile: build && this.dockerfile(build),
      composeFiles: this.composeFiles(settings).map((name) => join(this.folder.tree.root, this.folder.pathOf(name))),
      features: settings.features,
      featureOrder: settings.overrideFeatureInstallOrder,
      environment: this.variables({ ...environment, ...settings.containerEnv, ...settings.remoteEnv }, CONTAINER_OWNED),
      commands: commands.flatMap((command) => this.commands(command)),
    };
  }

  private ownOrigin({ image, build, dockerFile, context }: DevContainerFile): Origin {
    const dockerfile = build.dockerfile ?? dockerFile;
    if (!dockerfile) return { image };
    const here = posix.dirname(this.file);
    const contextPath = build.context ?? context ?? posix.dirname(dockerfile);
    return { build: { ...build, dockerfile: posix.join(here, dockerfile), context: posix.join(here, contextPath) } };
  }

  /** Only the service that the developer works in. Paths in all compose files start at the first one's folder. */
  private composeOrigin(settings: DevContainerFile): Origin {
    const { service = "" } = settings;
    const files = this.composeFiles(settings);
    const all = files.map((name) => this.folder.parse(name, "YAML", ComposeFile)?.services ?? {});
    const layers = all.flatMap((services) => (Object.hasOwn(services, service) && services[service]) || []);
    if (layers.length === 0) this.ignore(`the service ${service}`, "no compose file has it");
    const build = layers.findLast((layer) => layer.build)?.build;
    const context = posix.join(posix.dirname(files[0] ?? ""), build?.context ?? "");
    return {
      image: layers.findLast((layer) => layer.image)?.image,
      build: build && { ...build, context, dockerfile: posix.join(context, build.dockerfile) },
      environment: Object.assign({}, ...layers.map((layer) => layer.environment)),
    };
  }

  private composeFiles({ dockerComposeFile }: DevContainerFile): string[] {
    return [dockerComposeFile].flat().map((name) => posix.join(posix.dirname(this.file), name));
  }

  private dockerfile({ dockerfile, context, target, args }: NonNullable<Origin["build"]>): Dockerfile | undefined {
    const fromRoot = this.folder.pathOf(context).replace(/^\.\/?$|\/$/, "");
    if (/^\.\.(\/|$)/.test(fromRoot)) return this.ignore("the build", "its context lies outside the repository");
    const text = this.folder.text(dockerfile);
    if (text === undefined) return this.ignore("the build", `${this.folder.pathOf(dockerfile)} cannot be read`);
    return { text, context: fromRoot, target, args: this.variables(args, []) };
  }

  private variables(given: Variables, refused: readonly string[]): Record<string, string> {
    const entries = Object.entries(given).map(([name, text]) => {
      if (text === null) return undefined;
      if (refused.includes(name) || !v.is(VariableName, name)) return this.ignore(name, "the sandbox keeps its own");
      const value = this.expand(name, text);
      return value === undefined ? undefined : ([name, value] as const);
    });
    return Object.fromEntries(entries.filter((entry) => entry !== undefined));
  }

  private commands(command: DevContainerFile["postCreateCommand"]): string[] {
    const parts = typeof command === "string" || Array.isArray(command) ? [command] : Object.values(command);
    // What is left of `${…}` in a command is for the shell.
    const fill = (text: string): string =>
      text
        .replace(/\$\{containerEnv:(\w+)\}/g, "$${$1}")
        .replace(/\$\{([^}]*)\}/g, (all, name) => this.lookUp(name) ?? all);
    return parts
      .map((part) => (typeof part === "string" ? fill(part) : commandLine(...part.map(fill))))
      .filter((line) => line.trim() !== "");
  }

  /** Nothing when the text needs a value that only this machine has. */
  private expand(what: string, text: string): string | undefined {
    const reference = /\$\{([^}]*)\}/g;
    const unknown = [...text.matchAll(reference)].find(([, name = ""]) => this.lookUp(name) === undefined);
    if (unknown) return this.ignore(what, `it needs ${unknown[0]}, which a sandbox is not given`);
    return text.replace(reference, (_, name) => this.lookUp(name) ?? "");
  }

  /** A variable of the host counts as unset, so it has its default. The last form is compose's. */
  private lookUp(name: string): string | undefined {
    if (name === "containerWorkspaceFolder") return this.workspace;
    if (/^(container|local)WorkspaceFolderBasename$/.test(name)) return posix.basename(this.workspace);
    return /^(?:(?:localEnv|env):\w+:|\w+:?-)(.*)/s.exec(name)?.[1];
  }

  private ignore(what: string, why: string): undefined {
    return this.folder.ignore(this.file, `not using ${what}, as ${why}`);
  }
}
