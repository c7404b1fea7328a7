import { expect, test } from "bun:test";
import { parseProjectSettings } from "../../src/config/project-settings.ts";
import { NO_EVENTS } from "../helpers/app.ts";

test.each([
  ['{ "volume_mounts": ["/:/host"] }', "volume_mounts: mounts are refused"],
  ['{ "requirements": { "allow_socket_mount": true } }', "requirements.allow_socket_mount: mounts are refused"],
  ['{ "system_packages": ["-o=x"] }', "system_packages.0: not a package name"],
  ['{ "environment_variables": { "PATH": "/x" } }', "keeps its own value"],
  ['{\n"system_packages": "git" }', 'p.json:2: system_packages: expected a list, but got "git"'],
  ['{ "environment_variables": {\n"A": 1 } }', "p.json:2: environment_variables.A: expected text (put it in quotes)"],
  ['{ "environment_variables": "A" }', 'environment_variables: expected keys and values, but got "A"'],
  ['{ "sources": [\n"a",\n3] }', "p.json:3: sources.1: expected a path, or {"],
  ['{ "sources": [\n{ "mount": "a" }] }', "p.json:2: sources.0.path: this key is required"],
  ['{ "sources": {} }', "sources: expected a list, but got keys and values"],
  ['{\n"sources": [', "p.json:2: not valid JSON"],
])(".patchlab.json %s is refused", (text, message) => {
  expect(() => parseProjectSettings(text, "p.json", NO_EVENTS)).toThrow(message);
});
