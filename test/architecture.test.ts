import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SOURCE = join(import.meta.dir, "../src");
/** Each may import only from those after it. */
const LAYERS = [
  ...["main.ts", "cli", "runs", "doctor", "sandbox", "profiles", "packs", "plugins", "handoff", "opencode"],
  ...["tools", "project", "proxy", "workspace", "engine", "support", "assets", ".."],
];

test("imports point one way", () => {
  const rankOf = (path) => LAYERS.indexOf(path.split("/")[0]);
  const imports = [...new Bun.Glob("**/*.ts").scanSync(SOURCE)].flatMap((file) =>
    [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => ({
      file,
      target: join(dirname(file), path),
    })),
  );
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(({ file, target }) => rankOf(file) < 0 || rankOf(target) < rankOf(file))).toEqual([]);
});
