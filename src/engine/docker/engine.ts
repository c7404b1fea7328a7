import { PatchlabError } from "../../support/errors.ts";
import type { Container } from "../container.ts";
import type { ContainerSummary, Engine, EngineAddress, SaveImageRequest } from "../engine.ts";
import type { Images } from "../images.ts";
import type { Capacity } from "../limits.ts";
import { labelInstruction } from "./build/dockerfile.ts";
import type { DockerCommand } from "./command.ts";
import { DockerContainer } from "./container.ts";
import { dockerImages } from "./images.ts";
import { inspectImage } from "./inventory.ts";
import { ownLabelFilter } from "./labels.ts";
import { addedBytes, listedSizes } from "./sizes.ts";

export class DockerEngine implements Engine {
  readonly images: Images;

  constructor(
    readonly address: EngineAddress,
    private readonly docker: DockerCommand,
  ) {
    this.images = dockerImages(docker);
  }

  async describe(): Promise<string> {
    const { name, versionCommand } = (await this.docker.facts()).dialect;
    const server = `${name} ${await this.docker.text(versionCommand)}`;
    if (server.includes(" on linux/")) return this.docker.runtime ? `${server}, with ${this.docker.runtime}` : server;
    throw new PatchlabError(`${server} cannot run Linux images`, { hints: ["Switch it to Linux containers"] });
  }

  async capacity(): Promise<Capacity> {
    return (await this.docker.facts()).capacity;
  }

  container(name: string): Container {
    return new DockerContainer(this.docker, name);
  }

  async listContainers(): Promise<ContainerSummary[]> {
    const lines = await this.docker.lines(["ps", "--all", ownLabelFilter(), "--format={{.Names}} {{.State}}"]);
    return lines.map((line) => line.split(" ")).map(([name = "", state]) => ({ name, isRunning: state === "running" }));
  }

  async saveAsImage(container: Container, { name, title, options, signal, finish }: SaveImageRequest): Promise<number> {
    const { docker } = this;
    const below = { name: options.image, bytes: (await inspectImage(docker, options.image))?.Size ?? 0 };
    const commit = ["commit", `--change=${labelInstruction("warm", title, below)}`, container.name];
    // A commit gives every file a new inode and change time. They then stay the same, so a second layer can rely on them.
    const files = await docker.text(commit);
    await container.remove();
    signal?.throwIfAborted();
    await container.create({ ...options, image: files });
    await finish();
    await docker.text([...commit, name]);

    const [saved, sizes] = await Promise.all([inspectImage(docker, name), listedSizes(docker)]);
    return saved ? addedBytes(sizes, saved, below) : 0;
  }
}
