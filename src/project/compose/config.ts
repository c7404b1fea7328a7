// Asks `docker compose config` what the selected services are.

import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import { homeFolder } from "../../support/paths.ts";
import { tryRun } from "../../support/process.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { lastLines } from "../../support/text.ts";
import type { ComposeProject } from "./select.ts";
import { mayRead, selectServices } from "./select.ts";

const Words = v.nullish(v.array(v.string()));
const Sources = v.optional(v.record(v.string(), v.object({ file: v.optional(v.string()) })), {});
const Grants = v.optional(v.array(v.object({ source: v.string(), target: v.optional(v.string()) })), []);

const ComposeService = v.looseObject({
  image: v.optional(v.string()),
  build: v.optional(
    v.object({
      context: v.string(),
      dockerfile: v.optional(v.string(), "Dockerfile"),
      dockerfile_inline: v.optional(v.string()),
      target: v.optional(v.string()),
      args: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
    }),
  ),
  entrypoint: Words,
  command: Words,
  environment: v.optional(v.record(v.string(), v.nullable(v.string())), {}),
  platform: v.optional(v.string()),
  user: v.optional(v.string()),
  working_dir: v.optional(v.string()),
  shm_size: v.optional(v.pipe(v.union([v.string(), v.number()]), v.transform(Number))),
  hostname: v.optional(v.string()),
  container_name: v.optional(v.string()),
  network_mode: v.optional(v.string()),
  networks: v.optional(v.record(v.string(), v.nullable(v.object({ aliases: v.optional(v.array(v.string())) }))), {}),
  healthcheck: v.optional(v.object({ test: Words, disable: v.optional(v.boolean()) })),
  ports: v.optional(
    v.array(
      v.object({
        target: v.number(),
        published: v.optional(v.union([v.string(), v.number()])),
        protocol: v.optional(v.string(), "tcp"),
      }),
    ),
    [],
  ),
  volumes: v.optional(v.array(v.object({ type: v.string(), source: v.optional(v.string()), target: v.string() })), []),
  configs: Grants,
  secrets: Grants,
  depends_on: v.optional(v.record(v.string(), v.object({ condition: v.string() })), {}),
});
export type ComposeService = v.InferOutput<typeof ComposeService>;

const ComposeConfig = v.object({
  services: v.optional(v.record(v.string(), ComposeService), {}),
  configs: Sources,
  secrets: Sources,
});
export type ComposeConfig = v.InferOutput<typeof ComposeConfig>;

/** Compose fills in `variables` and no others of the host's, which a service could show to the agent. */
export async function readComposeConfig(
  project: ComposeProject,
  wanted: readonly string[],
  variables: Readonly<Record<string, string>>,
): Promise<ComposeConfig> {
  const { folder, files } = project;
  const path = join(folder.tree.root, folder.path);
  await using scratch = await temporaryFolder();
  const flags = ["--project-name=sandbox", `--project-directory=${path}`];
  const documents = await selectServices(project, wanted);
  for (const [index, { text }] of documents.entries()) {
    await Bun.write(join(scratch.path, `${index}.yaml`), text);
    flags.push(`--file=${join(scratch.path, `${index}.yaml`)}`);
  }
  await Bun.write(join(scratch.path, "empty"), "");
  flags.push(`--env-file=${(await mayRead(project, ".env")) ? join(path, ".env") : join(scratch.path, "empty")}`);

  const { PATH, DOCKER_CONFIG = join(homeFolder(), ".docker") } = process.env;
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const env = { ...cleared, ...variables, PATH, DOCKER_CONFIG, HOME: scratch.path, PWD: path };
  const { exitCode, stdout, stderr } = await tryRun(
    [...(await composeProgram()), ...flags, "config", "--format=json"],
    { env },
  );
  const file = files[0] ?? "";
  if (exitCode !== 0) {
    const why = lastLines(stderr.replace(/^time=.*? msg="(.*)"$/gm, "$1"), 5).replace(
      /\S*patchlab-\S+\/(\d+)\.yaml/g,
      (_, index) => documents[index]?.name ?? file,
    );
    throw new PatchlabError(`Cannot read ${folder.pathOf(file)}: ${why}`, {
      hints: ["It gets none of your variables and no withheld file. Pass what it needs with --env or --copy"],
    });
  }
  for (const [, name] of stderr.matchAll(/The \\?"(\w+)\\?" variable is not set/g))
    folder.ignore(file, `${name} is empty (--env ${name}, or --copy .env, gives it a value)`);
  // Its output is a compose file again, with every `$` doubled.
  return parseJson(ComposeConfig, stdout.toString().replaceAll("$$", "$"), "The answer of docker compose config");
}

/** Reading a file needs no engine, so Compose by itself will do where there is no Docker. */
async function composeProgram(): Promise<string[]> {
  for (const argv of [["docker", "compose"], ["docker-compose"]].filter(([program = ""]) => Bun.which(program))) {
    const { stdout } = await tryRun([...argv, "version"]);
    // Not Compose 1, and not podman-compose.
    if (/^Docker Compose version/.test(stdout.toString())) return argv;
  }
  throw new PatchlabError("Services need Docker Compose 2 or later, and `docker compose` does not run", {
    hints: ["Install Docker's compose plugin. Without Docker, put its program docker-compose on PATH"],
  });
}
