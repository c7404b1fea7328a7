import { expect, test } from "bun:test";
import { suggest } from "../../src/cli/completion/suggest.ts";
import root from "../../src/cli/root.ts";
import { APP } from "../helpers/app.ts";

const complete = async (line: string) => (await suggest(APP, root, line.split(" "))).map(({ word }) => word);

test.each([
  ["cre", ["create"]],
  ["serve", []],
  ["--verbose cre", ["create"]],
  ["--vers", ["--version"]],
  ["completion ", ["bash", "zsh", "fish"]],
  ["constructor ", []],
  ["create --no-int", ["--no-interactive"]],
  ["create -p --prompt-f", ["--prompt-file"]],
  ["create ", []],
  ["create --context ", []],
  ["create --pack ", ["python"]],
  ["create --pack=p", ["--pack=python"]],
  ["create --pack python . --he", ["--help"]],
  ["apply --merge=", ["--merge=commit", "--merge=squash"]],
  ["apply --merge sq", []],
  ["pack install --global ", ["python"]],
  ["plugin install h", ["handoff"]],
  ["list ", ["--here", "--state", "--watch", "--json", "--verbose", "--help"]],
  ["exec -- ls --he", []],
])("patchlab %s⇥", async (line, expected) => {
  expect(await complete(line)).toEqual(expected);
});
