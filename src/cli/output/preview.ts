import type { Preview } from "../../sandbox/preview.ts";
import { formatTable, nameList } from "../../support/text.ts";

/** A heading with nothing under it is left out. */
export function formatPreview(preview: Preview): string {
  const inOneLine = (names: readonly string[]): string[] => (names.length > 0 ? [nameList(names)] : []);
  const sections: Record<string, readonly string[]> = {
    Tool: [preview.tool],
    "Base image": [`${preview.baseImage}, because ${preview.baseReason}`],
    Toolchains: preview.toolchains.map(({ name, version, source }) => `${name} ${version} (${source})`),
    "Added from": inOneLine(preview.addedImages),
    Packages: inOneLine(preview.systemPackages),
    Variables: inOneLine(preview.variables),
    Registries: inOneLine(preview.mirrors),
    Services: inOneLine(preview.services),
    "Set-up": preview.setup.length > 0 ? preview.setup.map(({ title }) => title) : ["none"],
    "Set-up gets": inOneLine(preview.setupSecrets),
    Withheld: inOneLine(preview.withheld),
    Ignored: preview.ignored,
    "Needs trust": preview.needsTrust,
  };
  return formatTable(
    Object.entries(sections).flatMap(([heading, lines]) => lines.map((line, index) => [index ? "" : heading, line])),
  );
}
