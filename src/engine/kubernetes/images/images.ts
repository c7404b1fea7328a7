/** The images of a cluster, which has no store of its own that we could fill. */
export interface ClusterImages extends Images {
  /** Throws for an image that no pod could use. */
  describeForPod(options: ContainerOptions, waiting: Waiting): Promise<PodImage>;
  /** Adds to a new pod what its image lacks. */
  complete(container: Container, options: ContainerOptions, waiting: Waiting): Promise<void>;
  /** Hears that a node could not pull it. */
  notePullFailure(name: string): Promise<void>;
}
