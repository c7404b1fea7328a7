import { expect, test } from "bun:test";
import fc from "fast-check";
import { configurationSchema } from "../../src/config/configuration.ts";
import { findCredentials, fingerprintsOf } from "../../src/support/fingerprints.ts";
import { run } from "../../src/support/process.ts";
import { exportLines } from "../../src/support/runner.ts";
import { parseYaml } from "../../src/support/yaml.ts";
import { TOOLS } from "../helpers/app.ts";

const parse = (text: string) => parseYaml(configurationSchema(TOOLS), text, "c.yaml");

test("an empty file, or one whose values are commented out, gives the defaults", () => {
  const defaults = { copy_host_auth: true, copy_host_configuration: true, proxy_local_models: true, environment: {} };
  expect(parse("").tool_configuration.opencode).toMatchObject(defaults);
  expect(parse("tool_configuration:\r\n  opencode:\r\n    # copy_host_auth: false\r\n")).toEqual(parse(""));
});

test.each([
  [
    "tool_configuration:\n  opencode:\n    copy_host_aut: true\n",
    "c.yaml:3: tool_configuration.opencode.copy_host_aut: unknown key; the nearest valid one is copy_host_auth",
  ],
  ["\ndefault-tool: opencode\n", "c.yaml:2: default-tool: unknown key; the nearest valid one is default_tool"],
  [
    "tool_configuration:\n  opencode:\n    environment:\n      FLAG: 1\n",
    "c.yaml:4: tool_configuration.opencode.environment.FLAG: expected text (put it in quotes), but got 1",
  ],
  [
    "tool_configuration:\n  opencode:\n    copy_host_auth: no\n",
    'c.yaml:3: tool_configuration.opencode.copy_host_auth: expected true or false, but got "no"',
  ],
  ["tool_configuration:\n\topencode: {}\n", "c.yaml:2: Tabs are not allowed"],
  ["allow_hosts:\n  - *.example.com\n", 'c.yaml:2: a value that starts with * needs quotes: "*.example.com"'],
  ["allow_hosts: [*.example.com, a.org]\n", 'c.yaml:1: a value that starts with * needs quotes: "*.example.com"'],
  ["allow_hosts:\n  - *\n", 'c.yaml:2: a value that starts with * needs quotes: "*"'],
  ["a: &x 1\nb: *x\n", "c.yaml:2: YAML aliases are not supported"],
])("a mistake is located: %j", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("any value reaches a shell as the same text", async () => {
  const value = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("'", "$(false)", "`false`", "a\n\n", "\\"));
  await fc.assert(
    fc.asyncProperty(value, async (text) => {
      expect(await run(["sh"], { input: `${exportLines({ VALUE: text })}printf '<%s>' "$VALUE"` })).toBe(`<${text}>`);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a fingerprint finds its credential in any text, without holding it", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^sk-[A-Z0-9]{8,40}$/), fc.string(), (key, noise) => {
      const fingerprints = fingerprintsOf([key, "lm-studio", "none"]);
      expect(findCredentials(Buffer.from(`${noise}${key.slice(0, -1)} lm-studio none`), fingerprints)).toEqual([]);
      expect(findCredentials(Buffer.from(noise + key.slice(0, 7) + key + noise), fingerprints)).toEqual([key]);
      expect(JSON.stringify(fingerprints)).not.toContain(key);
    }),
    { seed: 1 },
  );
});
