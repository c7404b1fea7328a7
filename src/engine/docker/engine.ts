import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import type { Container } from "../container.ts";
import type { ContainerSummary, Engine, SaveImageRequest } from "../engine.ts";
import type { Images } from "../images.ts";
import type { Capacity } from "../limits.ts";
import { type DockerAddress, DockerCommand } from "./command.ts";
import { DockerContainer } from "./container.ts";
import { labelInstruction } from "./dockerfile.ts";
import { dockerImages } from "./images.ts";
import { inspectImage } from "./inventory.ts";
import { ownLabelFilter } from "./labels.ts";
import { addedBytes, listedSizes } from "./sizes.ts";

const Info = v.object({
  MemTotal: v.number(),
  NCPU: v.number(),
  MemoryLimit: v.optional(v.boolean(), true),
  CpuCfsQuota: v.optional(v.boolean(), true),
  PidsLimit: v.optional(v.boolean(), true),
});

export class DockerEngine implements Engine {
  readonly images: Images;
  private readonly docker: DockerCommand;

  constructor(readonly address: DockerAddress) {
    this.docker = new DockerCommand(address);
    this.images = dockerImages(this.docker);
  }

  async describe(): Promise<string> {
    const format = "--format={{.Server.Version}} on {{.Server.Os}}/{{.Server.Arch}}";
    const server = await this.docker.text(["version", format]);
    if (server.includes(" on linux/")) return `Docker ${server}`;
    throw new PatchlabError(`Docker ${server} cannot run Linux images`, { hints: ["Switch it to Linux containers"] });
  }

  async capacity(): Promise<Capacity> {
    const args = ["info", "--format", "{{json .}}"];
    const result = await this.docker.attempt(args);
    const info = result.exitCode === 0 && parseJson(Info, result.stdout.toString(), "Docker's description of itself");
    if (!info || info.NCPU === 0) {
      // `info` succeeds without an engine, so another command has to say what is wrong.
      await this.docker.text(["version"]);
      throw this.docker.failure(args, result);
    }
    return {
      memory: info.MemTotal,
      cpus: info.NCPU,
      enforces: { memory: info.MemoryLimit, cpus: info.CpuCfsQuota, pids: info.PidsLimit, blkioWeight: true },
    };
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
