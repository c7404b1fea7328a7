// Real toolchains and package managers, in stand-ins for the official images.

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { condaFolder } from "../../scripts/environment/conda.ts";
import { PRIVATE_ENGINE_VARIABLE } from "../../scripts/environment/engine.ts";
import { BARE_IMAGE, BASE_IMAGE } from "../../scripts/environment/images.ts";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { hasToolchains, PACKAGES } from "../../scripts/environment/toolchains/downloads.ts";
import { serveRegistries } from "../../scripts/environment/toolchains/registry.ts";
import { makeStandIn, NODE, STAND_INS } from "../../scripts/environment/toolchains/stand-ins.ts";
import { run } from "../../src/support/process.ts";
import { addProject, mirrorSettings, registryVariables, sampleProjects } from "../helpers/sample-projects.ts";
import { SandboxUser } from "../helpers/sandbox.ts";

const LONG_MS = 600_000;

const obstacle = [
  !hasToolchains() && "the toolchains were not downloaded",
  !process.env[PRIVATE_ENGINE_VARIABLE] && "its stand-ins would replace the official images on your own engine",
].find(Boolean);
if (obstacle) noteNotRun("the test of real toolchains", obstacle);

describe.skipIf(!!obstacle)("with real toolchains", () => {
  let server: Bun.Server<undefined>;
  let registry: string;
  beforeAll(async () => {
    await Promise.all(STAND_INS.map(makeStandIn));
    // An engine's default bridge may not say its gateway.
    const routes = await run(["docker", "run", "--rm", BARE_IMAGE, "cat", "/proc/net/route"]);
    const gateway = Buffer.from(/\t00000000\t(\w{8})/.exec(routes)?.[1] ?? "", "hex").reverse();
    server = await serveRegistries(gateway.join("."));
    registry = server.url.origin;
  }, LONG_MS);
  afterAll(() => server?.stop(true));

  test(
    "a project in five languages and nine package managers runs its tests with no flag, on the user's mirrors, and leaves no change",
    async () => {
      await using user = await SandboxUser.start(1);
      const projects = Object.entries(sampleProjects(registry));
      for (const [name, project] of projects) await addProject(user, name, project, registry);
      await user.commit({});
      user.writeHome(mirrorSettings(registry));

      const created = await user.patchlab("create", "--tool=shell", "--no-interactive");
      expect(created).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining("warning") });
      expect(await user.succeed("diff")).toBe("");
      const tests = projects.map(([name, { test }]) => `(cd ${name} && { ${test}; } >&2 && cat ran)`);
      expect((await user.inside(tests.join("\n"))).split("\n")).toEqual([
        "npm on 20",
        "pnpm/8 on 20",
        "yarn/4 on 20",
        "uv on 3.12",
        "poetry on 3.12",
        "pip on 3.12",
        "go on 1.24",
        "cargo got 42",
        "maven on 17",
      ]);
    },
    LONG_MS,
  );

  test("npm installs from a registry on loopback with a token, which neither the agent nor the cache gets", async () => {
    await using user = await SandboxUser.start(1);
    user.madeImages = true;
    const token = "npm_made0up0for0this0test";
    using guarded = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ url, headers }) =>
        headers.get("authorization") === `Bearer ${token}`
          ? fetch(registry + new URL(url).pathname)
          : new Response("{}", { status: 401 }),
    });
    await user.commit(sampleProjects(registry).npm.files);
    user.writeHome({ ".npmrc": `registry=${guarded.url}npm/\n//${guarded.url.host}/npm/:_authToken=${token}\n` });
    const refused = await user.patchlab("create", "--tool=shell", "--no-interactive");
    expect(refused.stderr).toMatch(/E401.*--setup-secret/s);

    const flags = ["--tool=shell", "--setup-secret=~/.npmrc"];
    await user.succeed("warm", ...flags);
    const task = `npm test >&2 && cat ran; grep -rl ${token.slice(4)} ~ /tmp; cat ~/.npmrc`;
    const { stdout, stderr } = await user.patchlab("create", ...flags, "--network=locked", "-p", task);
    expect(stderr).toContain("from the warm cache");
    expect(stdout).toBe(`npm on 20\nregistry=${guarded.url}npm/\n`);
  });

  test("a dev container is built with its features and no secret, and gets the language that it lacks", async () => {
    await using user = await SandboxUser.start(1);
    await addProject(user, "", sampleProjects(registry).uv, registry);
    await user.commit({
      ".env": "KEY=tracked",
      ".gitignore": "ignored",
      ignored: "",
      // Its own `node` is to be kept, and the image for this version does not exist.
      ".nvmrc": "24.999.0",
      ".devcontainer/Dockerfile": `FROM ${await user.freshBase(BASE_IMAGE)}
        ARG WORD
        COPY . /context
        RUN echo "$WORD" >/word && ln -s /bin/true /usr/bin/node`,
      ".devcontainer/own/devcontainer-feature.json": {
        id: "own",
        version: "1.0.0",
        options: { text: { type: "string" } },
      },
      ".devcontainer/own/install.sh": '#!/bin/sh\necho "$TEXT" >/feature',
      ".devcontainer/devcontainer.json": {
        build: { dockerfile: "Dockerfile", context: "..", args: { WORD: "$(an) argument" } },
        features: { "./own": { text: "a feature" } },
        containerEnv: registryVariables(registry),
        postCreateCommand: "pytest",
      },
    });
    const cli = join(user.root, "bin/devcontainer");
    user.write({
      [cli]: `#!/bin/sh\nexec ${condaFolder(NODE.conda)}/node ${PACKAGES}/npm/devcontainers-cli/devcontainer.js "$@"`,
    });
    chmodSync(cli, 0o755);
    user.env.PATH = `${user.root}/bin:${user.env.PATH}`;

    const task = "cat /word /feature ran; LC_ALL=C ls -A /context | xargs";
    const { stdout, stderr } = await user.patchlab("create", "--tool=shell", "--allow-untrusted-manifests", "-p", task);
    expect(stderr).not.toMatch(/warning|error/);
    expect(stdout.trimEnd().split("\n")).toEqual([
      "$(an) argument",
      "a feature",
      "uv on 3.12",
      ".devcontainer .gitignore .nvmrc README.md pyproject.toml test_sample.py uv.lock",
    ]);
  });
});
