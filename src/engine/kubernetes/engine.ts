import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { Events } from "../../support/events.ts";
import { parseJson } from "../../support/json.ts";
import type { Container } from "../container.ts";
import type { ContainerSummary, Engine, Engines } from "../engine.ts";
import type { Capacity } from "../limits.ts";
import { PodContainer } from "./container.ts";
import type { ClusterImages } from "./images/images.ts";
import { PushedImages } from "./images/pushed.ts";
import { StreamedImages } from "./images/streamed.ts";
import { Kubectl } from "./kubectl.ts";
import { ownerId } from "./owner.ts";
import { isRunning, Pod, ROLE_LABEL, STATE_LABEL } from "./pod/pod.ts";
import { type ClusterAddress, SETTINGS_PLACE } from "./settings.ts";

/** A pod asks for its whole limit, so the default is modest. The `edit` role may not see how large the nodes are. */
const CAPACITY: Capacity = {
  memory: Number.POSITIVE_INFINITY,
  defaultMemory: 2 * 1024 ** 3,
  cpus: Number.POSITIVE_INFINITY,
  enforces: { memory: true, cpus: true, pids: false, blkioWeight: false },
};

const Version = v.object({ serverVersion: v.object({ gitVersion: v.string() }) });

export class KubernetesEngine implements Engine {
  readonly mayLoseContainers = true;
  readonly images: ClusterImages;
  readonly containerToSave?: Engine["containerToSave"];
  readonly saveAsImage?: Engine["saveAsImage"];
  private readonly kubectl: Kubectl;

  constructor(
    readonly address: ClusterAddress,
    builders: Engines,
  ) {
    this.kubectl = new Kubectl(address);
    if (!address.registry) {
      this.images = new StreamedImages();
      return;
    }
    // A pod cannot be saved as an image, so the warm cache is filled on the engine that builds.
    const builder = builders.open(address.registry.builder);
    const images = new PushedImages(address.registry.name, builder);
    const save = builder.saveAsImage?.bind(builder);
    this.images = images;
    this.containerToSave = (name) => builder.container(name);
    this.saveAsImage =
      save &&
      (async (container, request) => {
        const bytes = await save(container, request);
        await images.publish(request.name, { events: new Events(() => {}), signal: request.signal });
        return bytes;
      });
  }

  async describe(): Promise<string> {
    const { kubectl } = this;
    const text = await kubectl.text(["version", "--output=json"]);
    const { serverVersion } = parseJson(Version, text, "The cluster's version");
    for (const what of [["pods"], ["pods", "--subresource=exec"]]) {
      if (await kubectl.succeeds(["auth", "can-i", "create", ...what])) continue;
      throw new PatchlabError(`You may not run pods in ${kubectl.place}`, {
        hints: [`Ask for the edit role there, or set namespace under ${SETTINGS_PLACE}`],
      });
    }
    return `Kubernetes ${serverVersion.gitVersion}, ${kubectl.place}`;
  }

  async capacity(): Promise<Capacity> {
    return CAPACITY;
  }

  container(name: string): Container {
    return new PodContainer(this.kubectl, this.images, name);
  }

  async listContainers(): Promise<ContainerSummary[]> {
    const selector = `--selector=${STATE_LABEL}=${await ownerId()},${ROLE_LABEL}=sandbox`;
    const pods = await this.kubectl.list(Pod, "pods", selector);
    return pods.map((pod) => ({ name: pod.metadata.name, isRunning: isRunning(pod) }));
  }
}
