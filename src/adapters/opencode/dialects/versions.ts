import type { Dialect } from "./dialect.ts";
import { OPENCODE_1 } from "./opencode-1.ts";
import { OPENCODE_2 } from "./opencode-2.ts";

export function dialectOf(version: string): Dialect {
  return Number.parseInt(version, 10) >= 2 ? OPENCODE_2 : OPENCODE_1;
}
