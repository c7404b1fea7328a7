// Writes the tables of provider facts and of prices, from the catalogues inside the pinned releases of OpenCode.

import { downloadOpenCode } from "./environment/opencode.ts";
import { makePrices, PRICES_PATH } from "./providers/prices.ts";
import { makeTable, TABLE_PATH } from "./providers/table.ts";

await Promise.all([downloadOpenCode(1), downloadOpenCode(2)]);
await Bun.write(TABLE_PATH, await makeTable());
await Bun.write(PRICES_PATH, await makePrices());
