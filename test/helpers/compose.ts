import { installCompose } from "../../scripts/environment/services.ts";
import { type User, writeFiles } from "./user.ts";

/** Gives the user's `docker` its compose plugin. */
export async function addCompose(user: User) {
  writeFiles(user.env.DOCKER_CONFIG ?? "", { "config.json": { cliPluginsExtraDirs: [await installCompose()] } });
}
