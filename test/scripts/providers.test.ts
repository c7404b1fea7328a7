import { expect, test } from "bun:test";
import { makeTable, TABLE_PATH } from "../../scripts/providers/table.ts";

test("the table of providers is what `npm run providers` makes", async () => {
  expect(await Bun.file(TABLE_PATH).text()).toBe(await makeTable());
});
