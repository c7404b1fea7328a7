// With a registry, an engine on this machine builds the images, and each is pushed once.

import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../../../support/errors.ts";
import { contentHash } from "../../../support/hash.ts";
import { readJson, writePrivateJson } from "../../../support/json.ts";
import { lock } from "../../../support/lock.ts";
import { stateFolder } from "../../../support/paths.ts";
import { shellScript } from "../../../support/runner.ts";
import type { Parsed } from "../../../support/schemas.ts";
import type { ContainerOptions } from "../../container.ts";
import type { Engine } from "../../engine.ts";
import type { BuildOptions, ImageRequest, ImageSummary } from "../../images.ts";
import type { PodImage } from "../pod/manifest.ts";
import type { ClusterImages } from "./images.ts";
import { architectureOf } from "./images.ts";

/** Written once the registry has the image. */
const Pushed = v.object({
  formatVersion: v.literal(1),
  user: v.string(),
  home: v.string(),
  userId: v.number(),
  groupId: v.number(),
  architecture: v.string(),
  hasHomeFiles: v.boolean(),
});
type Pushed = Parsed<typeof Pushed>;

const EXAMINE = 'id -un; echo "$HOME"; id -u; id -g; uname -m; ls -A "$HOME" | head -n 1';
const NO_LIMITS = { memory: 0, cpus: 0, pids: 0, blkioWeight: 0 };

export class PushedImages implements ClusterImages {
  constructor(
    private readonly registry: string,
    private readonly builder: Engine,
  ) {}

  nameOf(request: ImageRequest): Promise<string | undefined> {
    return this.builder.images.nameOf(request);
  }

  async ensure(request: ImageRequest, options: BuildOptions): Promise<string> {
    const name = await this.builder.images.ensure(request, options);
    if (options.forceRebuild) await this.notePullFailure(name);
    await this.publish(name, options);
    return name;
  }

  async has(name: string): Promise<boolean> {
    return existsSync(this.recordPath(name));
  }

  list(): Promise<ImageSummary[]> {
    return this.builder.images.list();
  }

  async remove(name: string): Promise<boolean> {
    await this.notePullFailure(name);
    return this.builder.images.remove(name);
  }

  async describeLeftovers(): Promise<string> {
    return `Images that were pushed stay in ${this.registry}, until its own rules remove them`;
  }

  /** The registry may have pruned it, so the next `ensure` pushes it again. */
  notePullFailure(name: string): Promise<void> {
    return rm(this.recordPath(name), { force: true });
  }

  async describeForPod({ image }: ContainerOptions): Promise<PodImage> {
    const pushed = await readJson(Pushed, this.recordPath(image));
    if (!pushed) throw new PatchlabError(`${image} has not been pushed to ${this.registry}`);
    return { ...pushed, reference: this.referenceOf(image) };
  }

  async complete(): Promise<void> {}

  async publish(name: string, options: BuildOptions): Promise<void> {
    const reference = this.referenceOf(name);
    using _held = await lock(join(stateFolder(), "locks", `push-${contentHash(reference)}`));
    if (await this.has(name)) return;
    const { images } = this.builder;
    if (!images.push) throw new PatchlabError("The engine on this machine cannot push images");
    const pushed = await this.examine(name);
    await options.events.step(`Pushing ${reference}`, async () => images.push?.(name, reference, options));
    await writePrivateJson(this.recordPath(name), pushed);
  }

  /** A pod must give its user as a number, and run on a node with the image's processor. */
  private async examine(image: string): Promise<Pushed> {
    // Named as a sandbox that has no folder, so that `gc` removes it if we are killed.
    const container = this.builder.container(`patchlab-${crypto.randomUUID().slice(0, 8)}-examine`);
    try {
      await container.create({ image, limits: NO_LIMITS, environment: {} });
      const [user = "", home = "", userId, groupId, machine = "", file] = await container.lines(shellScript(EXAMINE));
      const ids = { userId: Number(userId), groupId: Number(groupId) };
      const hasHomeFiles = file !== undefined;
      return { formatVersion: 1, user, home, ...ids, architecture: architectureOf(machine), hasHomeFiles };
    } finally {
      await container.remove();
    }
  }

  private referenceOf(name: string): string {
    return `${this.registry}/${name}`;
  }

  private recordPath(name: string): string {
    return join(stateFolder(), "cache/pushed", `${contentHash(this.referenceOf(name))}.json`);
  }
}
