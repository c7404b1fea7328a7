import { expect, test } from "bun:test";
import { parseProjectSettings } from "../../src/config/project-settings.ts";
import { NO_EVENTS } from "../helpers/app.ts";

test.each([
  ['{ "volume_mounts": ["/:/host"] }', "volume_mounts: mounts are refused"],
  ['{ "requirements": { "allow_socket_mount": true } }', "requirements.allow_socket_mount: mounts are refused"],
  ['{ "system_packages": ["-o=x"] }', "system_packages.0: not a package name"],
  ['{ "environment_variables": { "PATH": "/x" } }', "keeps its own value"],
  ['{\n"sources": [', "p.json:2: not valid JSON"],
])(".patchlab.json %s is refused", (text, message) => {
  expect(() => parseProjectSettings(text, "p.json", NO_EVENTS)).toThrow(message);
});
