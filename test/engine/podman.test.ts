import { expect, test } from "bun:test";
import { withoutRegistry, withRegistry } from "../../src/engine/docker/dialects.ts";

test.each([
  ["node:22-slim", "docker.io/library/node:22-slim"],
  ["node@sha256:0a", "docker.io/library/node@sha256:0a"],
  ["oven/bun:1", "docker.io/oven/bun:1"],
  ["registry.example/team/base", "registry.example/team/base"],
  ["registry:5000/base", "registry:5000/base"],
  ["localhost/base", "localhost/base"],
])("Podman pulls %s as %s", (image, name) => {
  expect(withRegistry(image)).toBe(name);
});

test("only the registries that Podman adds are taken off a name", () => {
  const names = ["localhost/patchlab-tool:1", withRegistry("patchlab-tool:1"), "registry.example/patchlab-tool:1"];
  expect(names.map(withoutRegistry)).toEqual(["patchlab-tool:1", "patchlab-tool:1", names[2]]);
});
