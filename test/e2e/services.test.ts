import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { makePostgresImage, POSTGRES_IMAGE } from "../../scripts/environment/services.ts";
import { addCompose } from "../helpers/compose.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

const COMPOSE = `services:
  app:
    build: .
    env_file: missing.env
    depends_on: [db]
  seed:
    image: ${POSTGRES_IMAGE}
    entrypoint: [psql, -h, db, -U, postgres, -c]
    command: ["insert into log values ('seeded')"]
    environment: [PGPASSWORD=pa$$$$word]
    depends_on: { db: { condition: service_healthy } }
  ready:
    build: ready
    depends_on: { seed: { condition: service_completed_successfully } }
  db:
    image: ${POSTGRES_IMAGE}
    environment: { POSTGRES_PASSWORD: "\${PASSWORD:-pa$$$$word}" }
    ports: ["5544:5432"]
    volumes: [./init:/docker-entrypoint-initdb.d:ro, data:/var/lib/postgresql/data]
    healthcheck: { test: pg_isready -U postgres }
volumes: { data: }
`;
const sql = (host: string, statement: string) => `PGPASSWORD='pa$$word' psql -U postgres -At ${host} -c "${statement}"`;
const LOG = sql("-h db", "select string_agg(entry, ',') from log");

async function start() {
  await makePostgresImage();
  const user = await SandboxUser.start(1, undefined, {
    "compose.yaml": COMPOSE,
    "ready/Dockerfile": `FROM ${BASE_IMAGE}\nCMD ["sh", "-c", "trap exit TERM; sleep 1000 & wait"]\n`,
    "init/1.sql": "create table log (entry text);",
    "init/2.sh": `#!/bin/sh\npsql -c "insert into log values ('initialised')"\n`,
  });
  chmodSync(join(user.project, "init/2.sh"), 0o755);
  await user.commit({});
  await addCompose(user);
  user.madeImages = true;
  return user;
}

const flags = (service: string) => [
  ...["--tool=shell", `--image=${POSTGRES_IMAGE}`, `--service=${service}`],
  ...["--setup", sql("-h localhost -p 5544", "insert into log values ('migrated')")],
];

test("a locked sandbox has its own Postgres, by name and on localhost, which resumes and goes with it", async () => {
  await using user = await start();
  const task = `${LOG}; ${sql("-h localhost -p 5544", "insert into log values ('worked')")}`;
  const created = await user.patchlab("create", ...flags("ready"), "--network=locked", "-p", task);
  expect(created).toMatchObject({ exitCode: 0, stdout: "initialised,seeded,migrated\nINSERT 0 1\n" });

  const { container } = await user.inspect();
  const [{ HostConfig, Mounts }] = JSON.parse(await user.must(["docker", "inspect", `${container}-db`]));
  expect([HostConfig.PortBindings, Mounts.filter(({ Type }) => Type !== "volume")]).toEqual([{}, []]);
  expect(await user.must(["docker", "exec", `${container}-db`, "ls", "/sys/class/net"])).toBe("lo");

  await user.must(["docker", "stop", "-t", "0", container]);
  expect(await user.inside(LOG)).toBe("initialised,seeded,migrated,worked");
  await user.succeed("destroy");
  expect(await user.containers()).toEqual([]);
});

test("a start from the warm cache ends with a migrated database, and two sandboxes share nothing", async () => {
  await using user = await start();
  await user.succeed("warm", ...flags("db"));
  const task = `${sql("-h db", "insert into log values ('mine')")}; ${LOG}`;
  const both = await Promise.all([1, 2].map(() => user.patchlab("create", ...flags("db"), "-p", task)));
  const expected = { stdout: "INSERT 0 1\ninitialised,migrated,mine\n", stderr: expect.stringContaining("warm cache") };
  expect(both).toMatchObject([expected, expected]);
});

test("a service that fails is named with its last words, and nothing remains", async () => {
  await using user = await start();
  user.write({ "compose.override.yaml": "services: { db: { environment: { POSTGRES_PASSWORD: '' } } }" });
  const { exitCode, stderr } = await user.patchlab("create", ...flags("db"), "-p", "true");
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/service db exited with \d+\n.*must be set/)]);
  expect([await user.containers(), user.archives()]).toEqual([[], []]);
});
