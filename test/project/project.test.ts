import { expect, test } from "bun:test";
import { join } from "node:path";
import { parseProjectSettings } from "../../src/config/project-settings.ts";
import { detectBaseImage } from "../../src/project/base-image.ts";
import { findInstallers } from "../../src/project/installers.ts";
import { stateFolder } from "../../src/support/paths.ts";
import { NO_EVENTS } from "../helpers/app.ts";
import { User, writeFiles } from "../helpers/user.ts";

test.each([
  [{}, undefined],
  [{ "package.json": "{}", "go.mod": "" }, "node:22-slim"],
  [{ "package.json": { engines: { node: ">=18" } } }, "node:22-slim"],
  [{ "package.json": { engines: { node: "^20.1" } } }, "node:20-slim"],
  [{ "package.json": { engines: { node: ">=23" } } }, "node:24-slim"],
  [{ "package.json": "{}", ".nvmrc": "\uFEFFv24.1.0\r\n" }, "node:24-slim"],
  [{ "package.json": "{}", ".nvmrc": "lts/*" }, "node:22-slim"],
  [{ "requirements.txt": "" }, "python:3.13-slim"],
  [{ "pyproject.toml": 'requires-python = ">=3.9,<3.13"' }, "python:3.12-slim"],
  [{ "pyproject.toml": 'requires-python = "==3.11.*"' }, "python:3.11-slim"],
  [{ "pyproject.toml": 'requires-python = "~=3.10"' }, "python:3.13-slim"],
  [{ "pyproject.toml": "", ".python-version": "3.10.4" }, "python:3.10-slim"],
  [{ "go.mod": "module x\n\ngo 1.25.1\n" }, "golang:1.25"],
  [{ "go.mod": "go 1.16\n" }, "golang:1"],
  [{ "Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.90.0"' }, "rust:1.90.0-slim"],
  [{ Gemfile: "", ".tool-versions": "ruby 3.3.5" }, "ruby:3.3-slim"],
  [{ "pom.xml": "<java.version>17</java.version>" }, "eclipse-temurin:17"],
  [{ "composer.json": { require: { php: "~8.3.0 | ^7.4" } } }, "php:8.3-cli"],
  [{ "go.mod": "", ".devcontainer.json": '{ /* ours */ "image": "mine:1", }' }, "mine:1"],
])("%j gets the base %s", async (files, image) => {
  using user = new User();
  user.write(files);
  expect((await detectBaseImage([user.project], NO_EVENTS))?.image).toBe(image);
});

test("a subfolder's language comes before the root's, and the user's detectors join in", async () => {
  using user = new User();
  user.write({ "package.json": "{}", "api/mix.json": { elixir: { version: "~> 1.18" } } });
  const version =
    "version: { strategy: json-pointer, pointer: /elixir/version, pattern: '(\\d+\\.\\d+)', image_template: 'elixir:{1}' }";
  writeFiles(stateFolder(), {
    "languages/elixir.yml": `language: elixir\nmarker: mix.json\ndefault_image: elixir\n${version}`,
  });
  expect((await detectBaseImage([join(user.project, "api"), user.project], NO_EVENTS))?.image).toBe("elixir:1.18");
});

test("each ecosystem gets one installer, chosen by its lockfile", () => {
  const titles = (...files: string[]) => findInstallers((file) => files.includes(file)).map(({ title }) => title);
  expect(titles("package.json", "pnpm-lock.yaml", "uv.lock", "requirements.txt", "go.sum", "Cargo.lock")).toEqual([
    "pnpm install --frozen-lockfile",
    "uv sync --frozen",
    "go mod download",
    "cargo fetch --locked",
  ]);
  expect(titles("yarn.lock", ".yarnrc.yml")).toEqual(["yarn install --immutable"]);
});

test.each([
  ['{ "volume_mounts": ["/:/host"] }', "volume_mounts: mounts are refused"],
  ['{ "requirements": { "allow_socket_mount": true } }', "requirements.allow_socket_mount: mounts are refused"],
  ['{ "system_packages": ["-o=x"] }', "system_packages.0: not a package name"],
  ['{ "environment_variables": { "PATH": "/x" } }', "keeps its own value"],
  ['{\n"sources": [', "p.json:2: not valid JSON"],
])(".patchlab.json %s is refused", (text, message) => {
  expect(() => parseProjectSettings(text, "p.json", NO_EVENTS)).toThrow(message);
});
