// biome-ignore-all lint/suspicious/noTemplateCurlyInString: dev containers write their variables so
import { expect, test } from "bun:test";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { type Files, previewBy, previewOf, titlesIn } from "../helpers/preview.ts";

const FILE = ".devcontainer/devcontainer.json";
const BUILT = expect.stringMatching(/^patchlab-base:/);

test("its variables and create commands apply, and nothing of it runs on the host or reads the host's variables", async () => {
  await using user = await LocalUser.start();
  user.env.PRIVATE = "of the host";
  user.write({
    [FILE]: {
      image: "generic:1",
      initializeCommand: `touch ${join(user.root, "ran")}`,
      mounts: ["source=/,target=/host,type=bind"],
      containerEnv: { A: "${containerWorkspaceFolder}/a", B: "${localEnv:PRIVATE}", PATH: "/only" },
      remoteEnv: { C: "${localEnv:PRIVATE:unset}" },
      postCreateCommand: { one: ["sh", "-c", 'echo "$0" >>~/order', "$(third) `x`"] },
      updateContentCommand: "echo second ${containerEnv:C} >>~/order",
      onCreateCommand: "echo first >~/order",
    },
  });
  const { stdout, stderr } = await user.create("--tool=shell", "-p", 'cat ~/order; echo "$A [${B-}]"');
  expect(stdout).toBe("first\nsecond unset\n$(third) `x`\n/home/patchlab/workspace/a []\n");
  expect(stderr).toMatch(/not using initializeCommand, mounts, .*not using B, .*not using PATH, /s);
  expect(existsSync(join(user.root, "ran"))).toBe(false);
});

test("a generic image gets the project's languages, and its commands follow their installers", async () => {
  const preview = await previewOf({
    ".devcontainer.json": '{ /* Ours */ "image": "generic:1", "postCreateCommand": "make db", }',
    "go.mod": "go 1.24",
    "go.sum": "",
  });
  expect(preview).toMatchObject({ baseImage: "generic:1", addedImages: ["golang:1.24"], ignored: [] });
  expect(titlesIn(preview)).toEqual(["go mod download", "make db"]);
});

test.each<[Files, unknown, RegExp[]]>([
  [{ ".devcontainer/api/devcontainer.json": { image: "api:1" } }, "api:1", []],
  [{ [FILE]: { build: { dockerfile: "../Dockerfile" } }, Dockerfile: "FROM x" }, BUILT, []],
  [{ [FILE]: { build: { dockerfile: "Gone" } } }, "golang:1", [/Gone cannot be read/]],
  [{ [FILE]: { dockerFile: "../Dockerfile", context: "../.." }, Dockerfile: "" }, "golang:1", [/outside the repo/]],
  [{ [FILE]: { image: "${localEnv:IMAGE}" } }, "golang:1", [/not using image/]],
  [{ [FILE]: "{ image" }, "golang:1", [/not valid JSON/]],
  [
    {
      [FILE]: { dockerComposeFile: ["../compose.yaml", "more.yaml"], service: "app" },
      "compose.yaml": "services: { app: { image: old }, db: { image: postgres } }",
      ".devcontainer/more.yaml": "services: { app: { image: 'new:${TAG:-2}' } }",
    },
    "new:2",
    [/services are not started: app, db/],
  ],
])("%j gives the base %p", async (files, baseImage, lines) => {
  const ignored = lines.map((line) => expect.stringMatching(line));
  expect(await previewOf({ ...files, "go.mod": "" })).toMatchObject({ baseImage, ignored });
});

test("a built base is named after its own files and the manifests, and not the sources", async () => {
  await using user = await LocalUser.start();
  user.write({ [FILE]: { build: { dockerfile: "Dockerfile", context: ".." } }, ".devcontainer/Dockerfile": "FROM x" });
  const names = [];
  for (const file of ["main.c", "other.c", ".devcontainer/install.sh", "requirements.txt"]) {
    user.write({ [file]: "" });
    names.push((await previewBy(user)).baseImage);
  }
  expect(names.map((name) => names.indexOf(name))).toEqual([0, 0, 2, 3]);
});

test("features need the CLI and the user's trust, and without the CLI the languages stand in", async () => {
  await using user = await LocalUser.start();
  const withFeature = (name: string, options = {}) => ({
    [FILE]: { image: "generic:1", features: { [name]: options } },
  });
  user.write({ ...withFeature("registry.test/go:1"), "go.mod": "" });
  // The machine may have the CLI.
  user.env.PATH = join(user.root, "bin");
  await user.must(["/bin/mkdir", user.env.PATH]);
  await user.must(["/bin/ln", "-s", Bun.which("git") ?? "", user.env.PATH]);
  expect(await previewBy(user)).toMatchObject({
    baseImage: "generic:1",
    addedImages: ["golang:1"],
    ignored: [expect.stringMatching(/features registry.test\/go:1, as the devcontainer CLI is not installed/)],
  });

  user.write({ "../bin/devcontainer": "" });
  chmodSync(join(user.root, "bin/devcontainer"), 0o755);
  expect(await previewBy(user)).toMatchObject({ baseImage: BUILT, needsTrust: [expect.stringContaining("go:1")] });
  expect(await user.create("--no-interactive")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/not trusted.*fetch the feature registry.test/s),
  });

  for (const files of [withFeature("./../../private"), withFeature("a", { token: "${localEnv:TOKEN}" })]) {
    user.write(files);
    expect((await previewBy(user)).ignored).toEqual([expect.stringContaining("this machine's variables or files")]);
  }
});
