import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { type Files, previewBy, previewOf, titlesIn, versionsIn } from "../helpers/preview.ts";

const NODE = { "package.json": {} };
const engines = (node: string) => ({ "package.json": { engines: { node } } });
const requires = (range: string) => ({ "pyproject.toml": `[project]\nrequires-python = "${range}"` });
const pom = (properties: string) => ({ "pom.xml": `<project><properties>${properties}</properties></project>` });
const gradleWrapper = (version: string) => ({
  gradlew: "",
  "gradle/wrapper/gradle-wrapper.properties": `distributionUrl=https\\://example.test/gradle-${version}-bin.zip`,
});

test.each<[Files, string]>([
  [NODE, "node:22-slim"],
  [engines(">=18"), "node:22-slim"],
  [engines(">=16 <21"), "node:20-slim"],
  [engines(">=23"), "node:24-slim"],
  [engines("~20.11.0"), "node:20.11-slim"],
  [{ ...engines(">=18"), ".nvmrc": "\uFEFF# Ours\r\nv24.1.0\r\n" }, "node:24.1.0-slim"],
  [{ ...NODE, ".nvmrc": "lts/iron" }, "node:20-slim"],
  [{ ...NODE, ".nvmrc": "lts/*" }, "node:24-slim"],
  [{ ...NODE, ".tool-versions": "node 20 18 # Both" }, "node:20-slim"],
  [{ ...NODE, "mise.toml": '[tools]\n"core:node" = [{ version = "24" }, "20"]' }, "node:24-slim"],
  [{ "package.json": { volta: { node: "20.11.1" }, engines: ["node"] } }, "node:20.11.1-slim"],
  [{ "setup.py": 'setup(python_requires="<3.12")' }, "python:3.11-slim"],
  [requires(">=3.9,<3.13"), "python:3.12-slim"],
  [requires("==3.11.*"), "python:3.11-slim"],
  [requires("~=3.10"), "python:3.13-slim"],
  [requires(">= 3.9, != 3.13.*"), "python:3.14-slim"],
  [{ "pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.10"\n[tool.x]\npython = "2"' }, "python:3.10-slim"],
  [{ ...requires(">=3.9"), ".python-version": "cpython@3.11" }, "python:3.11-slim"],
  [{ Pipfile: '[requires]\npython_version = "3.12"' }, "python:3.12-slim"],
  [{ "go.mod": "module x\n\ngo 1.25.1\n" }, "golang:1.25"],
  [{ "go.mod": "go 1.16\n" }, "golang:1"],
  [{ "a/go.mod": "go 1.22\n", "b/go.mod": "go 1.21\ntoolchain go1.24.2\n" }, "golang:1.24"],
  [{ "Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.90.0"' }, "rust:1.90.0-slim"],
  [{ "Cargo.toml": "", "rust-toolchain": "nightly-2026-01-01" }, "rust:1-slim"],
  [{ Gemfile: 'ruby "3.3.5", patchlevel: "100"' }, "ruby:3.3.5-slim"],
  [{ Gemfile: "ruby '~> 3.2.0'" }, "ruby:3.2-slim"],
  [{ Gemfile: 'ruby file: ".ruby-version"', ".ruby-version": "ruby-3.3.5" }, "ruby:3.3.5-slim"],
  [pom("<!-- <java.version>11</java.version> --><java.version>17</java.version>"), "eclipse-temurin:17"],
  [pom("<maven.compiler.source>1.8</maven.compiler.source>"), "eclipse-temurin:17"],
  [{ "pom.xml": "<project/>", ".sdkmanrc": "java=11.0.2-tem" }, "eclipse-temurin:11"],
  [{ "build.gradle.kts": "kotlin { jvmToolchain(25) }" }, "eclipse-temurin:25"],
  [{ "build.gradle": "", ...gradleWrapper("7.6") }, "eclipse-temurin:17"],
  [{ "composer.json": { require: { php: "~8.3.0 | ^7.4" } } }, "php:8.3-cli"],
  [{ "composer.json": { require: { php: "~8.1" }, "require-dev": [] } }, "php:8.4-cli"],
])("%j gets the base %s", async (files, baseImage) => {
  expect(await previewOf(files)).toMatchObject({ baseImage, ignored: [] });
});

test("every language is there at its own version, and is installed in its own folder", async () => {
  const preview = await previewOf({
    Gemfile: 'gem "pg"',
    "package.json": { workspaces: ["packages/*"] },
    "packages/member/package.json": { dependencies: {} },
    "backend/requirements.txt": "",
    "backend/.python-version": "3.12",
    "src/services/api/go.mod": "go 1.24",
    "src/services/api/go.sum": "",
    "frontend/package.json": {},
    "frontend/package-lock.json": {},
    "frontend/.nvmrc": "20",
    "mise.toml": 'tools.java = "temurin-21.0.2+13"',
  });
  expect(preview).toMatchObject({
    baseImage: "ruby:3.4-slim",
    toolchains: [
      { name: "ruby", version: "3.4", source: "default" },
      { name: "python", version: "3.12", source: "backend/.python-version" },
      { name: "java", version: "21", source: "mise.toml" },
      { name: "go", version: "1.24", source: "src/services/api/go.mod" },
      { name: "node", version: "20", source: "frontend/.nvmrc" },
    ],
    addedImages: ["python:3.12-slim-bookworm", "eclipse-temurin:21", "golang:1.24", "node:20-slim"],
    systemPackages: expect.arrayContaining(["g++", "libpq-dev", "gcc"]),
    ignored: [],
  });
  expect(preview.setup.map(({ title, folder }) => [title, folder.replace(/.*workspace/, "")])).toEqual([
    ["bundle install", ""],
    ["npm install --no-package-lock", ""],
    ["pip install -r requirements.txt (in backend)", "/backend"],
    ["npm ci (in frontend)", "/frontend"],
    ["go mod download (in src/services/api)", "/src/services/api"],
  ]);
});

test("examples, fixtures and what the sandbox does not get bring no language and no lockfile", async () => {
  const files = {
    ...NODE,
    ".gitignore": "/scratch\npackage-lock.json\n.nvmrc",
    ".nvmrc": "24",
    "package-lock.json": {},
    "scratch/Gemfile": "",
    "examples/one/go.mod": "",
    "Documentation/sphinx/Cargo.toml": "",
    "tests/case/Cargo.toml": "",
    "legacy/pom.xml": "<project/>",
  };
  const preview = await previewOf(files, "--exclude=legacy");
  expect([versionsIn(preview), ...titlesIn(preview)]).toEqual(["node 24", "npm install --no-package-lock"]);
});

test("a subfolder has its own language with the pins above it, and else the language above it", async () => {
  const files = { ...NODE, ".tool-versions": "python 3.12", "api/requirements.txt": "", "lib/a.js": "" };
  expect(versionsIn(await previewOf(files, "api"))).toBe("python 3.12");
  expect(await previewOf(files, "lib")).toMatchObject({ toolchains: [{ name: "node" }], setup: [] });
});

test("a version whose image gets no more packages is copied onto a system that does", async () => {
  expect(await previewOf({ ...NODE, ".nvmrc": "16" })).toMatchObject({
    baseImage: "debian:bookworm-slim",
    addedImages: ["node:16-slim"],
  });
  expect(await previewOf({ ...NODE, Gemfile: 'ruby "2.7.8"' })).toMatchObject({
    baseImage: "node:22-slim",
    addedImages: ["ruby:2.7.8-slim"],
  });
});

test.each<[Files, string, RegExp]>([
  [{ ...engines("^20"), ".nvmrc": "my-alias" }, "node 20", /^\.nvmrc: .*no node for "my-alias"/],
  [{ ...NODE, ".nvmrc": "20-slim; touch x" }, "node 22", /^\.nvmrc: /],
  [engines("whatever"), "node 22", /^package\.json: .*"whatever"/],
  [{ "setup.py": "", ".python-version": "pypy3.10" }, "python 3.13", /"pypy3.10"/],
  [{ "package.json": "{" }, "node 22", /^package\.json: it is not valid JSON/],
  [{ "pyproject.toml": "[project" }, "python 3.13", /not valid TOML/],
  [{ "pyproject.toml": "project.dependencies = 1" }, "python 3.13", /project.dependencies has an unexpected form/],
  [{ ".tool-versions": "terraform 1.9\nnodejs 20\npnpm 9" }, "node 20", /does not install terraform \(/],
  [{ "app/mix.exs": "" }, "", /^app\/mix\.exs: patchlab has no toolchain/],
  [
    { "a/package.json": {}, "a/.nvmrc": "20", "b/package.json": {}, "b/.nvmrc": "24" },
    "node 20",
    /^b\/\.nvmrc: it asks for node 24, but the sandbox has 20, from a\/\.nvmrc/,
  ],
])("%j gets %s, and a line on what was not used", async (files, versions, line) => {
  const preview = await previewOf(files);
  expect([versionsIn(preview), ...preview.ignored]).toEqual([versions, expect.stringMatching(line)]);
});

test("a file that links out of the repository is not read", async () => {
  await using user = await LocalUser.start();
  user.write(NODE);
  user.writeHome({ private: "not for the plan" });
  symlinkSync(join(user.home, "private"), join(user.project, ".nvmrc"));
  expect((await previewBy(user)).ignored).toEqual([".nvmrc: it lies outside the repository"]);
});

test("a detector of the user's gives the base, and the other languages join it", async () => {
  await using user = await LocalUser.start();
  user.write({ ...NODE, "mix.exs": { elixir: { version: "~> 1.18" } } });
  const version =
    "version: { strategy: json-pointer, pointer: /elixir/version, pattern: '(\\d+\\.\\d+)', image_template: 'elixir:{1}' }";
  user.writeHome({
    ".patchlab/languages/elixir.yml": `language: elixir\nmarker: mix.exs\ndefault_image: elixir\n${version}`,
  });
  expect(await previewBy(user)).toMatchObject({ baseImage: "elixir:1.18", addedImages: ["node:22-slim"], ignored: [] });
});

test("nothing is added to the base that --image names, and set-up still runs", async () => {
  const preview = await previewOf({ ...NODE, Gemfile: "" }, "--image=mine:1");
  expect(preview).toMatchObject({ baseImage: "mine:1", toolchains: [], addedImages: [], systemPackages: [] });
  expect(preview.setup).toHaveLength(2);
});
