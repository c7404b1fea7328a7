import { expect, test } from "bun:test";
import { parseManifest } from "../../src/adapters/manifest/schema.ts";

const MINIMAL = `name: aider
display_name: Aider
base_image: python:3.13-slim
image_user: dev
launch_command: [aider]
authentication:
  method: none
`;

const parse = (text: string) => parseManifest({ path: "t.yaml", text });

test("defaults are filled in", () => {
  expect(parse(MINIMAL)).toMatchObject({ base_family: "debian", overrides_builtin: false, extractable_artifacts: [] });
});

test.each([
  [MINIMAL.replace("aider", "Aider"), "t.yaml:1: name: use lower-case"],
  [MINIMAL.replace("display_name: Aider\n", ""), "display_name: this key is required"],
  [
    `${MINIMAL}prompt_launch_command: ["{{prompt}}"]\nprompt_on_stdin: true`,
    "t.yaml:8: prompt_launch_command: one word",
  ],
  [`${MINIMAL}model_flag: model`, "t.yaml:8: model_flag: expected one flag"],
  [`${MINIMAL}provider: { name: antropic }`, "t.yaml:8: provider.name: expected anthropic"],
  [MINIMAL.replace(/base_image.*/, "base_family: prebuilt"), "t.yaml:3: base_family: prebuilt needs base_image"],
  [MINIMAL.replace("none", "oauth"), "t.yaml:7: authentication.method: expected none"],
  [`${MINIMAL}launch_comand: []`, "t.yaml:8: launch_comand: unknown key; the nearest valid one is launch_command"],
  [`${MINIMAL}overrides_builtin: "true"`, "t.yaml:8: overrides_builtin: expected true or false"],
  [`${MINIMAL}prompt_launch_command: [aider]`, "t.yaml:8: prompt_launch_command: one word must contain {{prompt}}"],
  [
    `${MINIMAL}prompt_resume_launch_command: ["{{prompt}}"]`,
    "t.yaml:8: prompt_resume_launch_command: needs prompt_launch_command",
  ],
  [
    `${MINIMAL}extractable_artifacts:\n- { name: a, container_path: ~/a, type: file, archive_subpath: ../a }`,
    "t.yaml:9: extractable_artifacts.0.archive_subpath",
  ],
])("a mistake is located: %#", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});
