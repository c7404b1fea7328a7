import { expect, test } from "bun:test";
import { makePrices, PRICES_PATH } from "../../scripts/providers/prices.ts";
import { makeTable, TABLE_PATH } from "../../scripts/providers/table.ts";

test("the table of providers is what `npm run providers` makes", async () => {
  expect(await Bun.file(TABLE_PATH).text()).toBe(await makeTable());
});

test("so is the table of prices", async () => {
  expect(await Bun.file(PRICES_PATH).text()).toBe(await makePrices());
});
