/** A proxy at work, over either transport. */
export interface Service {
  /** Of each route. */
  readonly ports: readonly number[];
  readonly ended: Promise<unknown>;
  /** Waits for what must not be cut off. */
  finish?(): Promise<void>;
}
