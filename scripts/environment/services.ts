// Docker Compose, and an image with a real Postgres that starts as the official one does.

import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lock } from "../../src/support/lock.ts";
import { run, tryRun } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";
import type { CondaOrder } from "./conda.ts";
import { installFromConda } from "./conda.ts";
import { BASE_IMAGE } from "./images.ts";

const COMPOSE: CondaOrder = { name: "compose-5.5.1", packages: ["docker-compose=5.5.1"], programs: ["docker-compose"] };
const POSTGRES: CondaOrder = { name: "postgresql-17", packages: ["postgresql=17"], programs: [] };

/** It has git and psql too, so it can be a sandbox's base. */
export const POSTGRES_IMAGE = "patchlab-test-postgres:1";

/** Returns a folder of plugins for Docker's client. */
export function installCompose(): Promise<string> {
  return installFromConda(COMPOSE);
}

/** Downloads, so it must run outside the engine's namespace. */
export async function installServicePrograms(): Promise<void> {
  await Promise.all([installCompose(), installFromConda(POSTGRES)]);
}

export async function makePostgresImage(): Promise<void> {
  using _held = await lock(join(CACHE, "postgres-image.lock"));
  if ((await tryRun(["docker", "image", "inspect", POSTGRES_IMAGE])).exitCode === 0) return;
  // conda writes its own path into the programs, so they go to the same place.
  const prefix = dirname(await installFromConda(POSTGRES));
  await copyFile(join(import.meta.dir, "postgres-entrypoint.sh"), join(prefix, "entrypoint.sh"));
  const input = `FROM ${BASE_IMAGE}
COPY . ${prefix}
RUN folder=${prefix}; while [ "$folder" != / ]; do chmod a+x "$folder"; folder=$(dirname "$folder"); done \\
  && useradd --uid 999 postgres && install -d -o postgres -m 700 /var/lib/postgresql/data
ENV PATH=$PATH:${prefix}/bin PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["sh", "${prefix}/entrypoint.sh"]
CMD ["postgres"]`;
  await run(["docker", "build", "--tag", POSTGRES_IMAGE, "--file", "-", prefix], { input });
}
