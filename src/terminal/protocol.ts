// What an attached terminal sends, as JSON lines. What it gets back is the program's output as it is.

import * as v from "valibot";

const Length = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(5000));
const Size = v.object({ columns: Length, rows: Length });
export type Size = v.InferOutput<typeof Size>;

export const DEFAULT_SIZE: Size = { columns: 120, rows: 40 };

/** The first message gives the size. `keys` are bytes, as Latin-1. */
export const ViewerMessage = v.union([v.object({ size: Size }), v.object({ keys: v.string() })]);
export type ViewerMessage = v.InferOutput<typeof ViewerMessage>;
