import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { baseRecipeOf } from "../../src/sandbox/spec/base-recipe.ts";
import { User } from "../helpers/user.ts";

test("a build gets no secret, ignored or excluded file", async () => {
  using user = new User();
  await user.initRepository({
    ".gitignore": "ignored",
    "db/kept": "",
    "db/.env": "",
    "db/private": "",
    "db/ignored": "",
  });
  const context = join(user.root, "context");
  await baseRecipeOf({ root: user.project, file: "db", exclude: ["private"] }).copyFolder("db", context);
  expect(readdirSync(context)).toEqual(["kept"]);
});
