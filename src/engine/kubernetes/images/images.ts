import type { Container, ContainerOptions, Waiting } from "../../container.ts";
import type { Images } from "../../images.ts";
import type { PodImage } from "../pod/manifest.ts";

/** The images of a cluster, which has no store of its own that we could fill. */
export interface ClusterImages extends Images {
  /** Throws for an image that no pod could use. */
  describeForPod(options: ContainerOptions): Promise<PodImage>;
  /** Adds to a new pod what its image lacks. */
  complete(container: Container, options: ContainerOptions, waiting: Waiting): Promise<void>;
  /** Hears that a node could not pull it. */
  notePullFailure(name: string): Promise<void>;
}

/** OCI's name for what `uname -m` prints. */
export function architectureOf(machine: string): string {
  return machine.replace("x86_64", "amd64").replace("aarch64", "arm64");
}
