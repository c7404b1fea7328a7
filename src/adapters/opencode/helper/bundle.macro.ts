import { join } from "node:path";
import { bundleScript } from "../../../support/bundle-script.ts";

export function bundleHelper(): string {
  return bundleScript(join(import.meta.dir, "inner/main.ts"));
}
