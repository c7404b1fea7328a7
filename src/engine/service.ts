// A service runs beside a container and shares its network, so it has the same localhost and no other way out.
import * as v from "valibot";
import type { Parsed } from "../support/schemas.ts";
import { Port, Texts } from "../support/schemas.ts";
import type { BaseRecipe, BuildOptions } from "./images.ts";
import { BaseBuild } from "./images.ts";
import type { Limits } from "./limits.ts";

const Variables = v.record(v.string(), v.string());

export const Service = v.object({
  name: v.string(),
  /** More names that lead to it. */
  aliases: Texts,
  image: v.string(),
  /** Given, the image is built under its name and not pulled. */
  build: v.optional(BaseBuild),
  /** For an image that has no build for the engine's own processor. */
  platform: v.optional(v.string()),
  entrypoint: v.optional(Texts),
  command: v.optional(Texts),
  environment: Variables,
  user: v.optional(v.string()),
  workingFolder: v.optional(v.string()),
  sharedMemoryBytes: v.optional(v.number()),
  /** As Docker writes it: `CMD`, `CMD-SHELL` or `NONE`, and then the words. Without one, the image's counts. */
  healthCheck: v.optional(Texts),
  /** Where it listens, and the port at which the project's developers reach that. */
  ports: v.array(v.object({ port: Port, published: v.optional(Port) })),
  /** Copied before it starts, from the container that it serves. */
  files: v.array(v.object({ source: v.string(), target: v.string() })),
  dependsOn: Texts,
  /** It is a job that others wait for, such as a migration, and it is ready when it has succeeded. */
  runsOnce: v.boolean(),
});
export type Service = Parsed<typeof Service>;

export interface ServiceOptions extends BuildOptions {
  readonly limits: Limits;
  readonly recipe?: BaseRecipe;
}
