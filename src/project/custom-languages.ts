// The user's own detectors, in `~/.patchlab/languages/`.

import { join } from "node:path";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { stateFolder } from "../support/paths.ts";
import { listYamlFiles, mapping, readYaml } from "../support/yaml.ts";
import type { Language } from "./languages.ts";

const Detector = mapping({
  language: v.string(),
  marker: v.pipe(v.string(), v.regex(/^[^/]+$/, "expected a file name without a folder")),
  default_image: v.string(),
  version: v.optional(
    mapping({
      strategy: v.picklist(["regex", "json-pointer"]),
      pointer: v.optional(v.string(), ""),
      pattern: v.optional(v.string(), "(.+)"),
      image_template: v.string(),
    }),
  ),
});

/** In the order of their file names. One that is invalid is named and skipped. */
export async function readCustomLanguages(events: Events): Promise<Language[]> {
  const languages: Language[] = [];
  for (const path of await listYamlFiles(join(stateFolder(), "languages"))) {
    try {
      languages.push(toLanguage(await readYaml(Detector, path)));
    } catch (error) {
      events.warn(`Skipped the language in ${path}: ${messageOf(error).replace(`${path}:`, "line ")}`);
    }
  }
  return languages;
}

function toLanguage({ marker, default_image: defaultImage, version }: v.InferOutput<typeof Detector>): Language {
  const pattern = new RegExp(version?.pattern ?? "", "m");
  return {
    markers: [marker],
    defaultImage,
    async pin(read) {
      if (!version) return undefined;
      const text = (await read(marker)) ?? "";
      const groups = pattern.exec(version.strategy === "regex" ? text : valueAt(text, version.pointer));
      const image = groups && version.image_template.replace(/\{(\d+)\}/g, (_, group) => groups[Number(group)] ?? "");
      return image ? { image, file: marker } : undefined;
    },
  };
}

function valueAt(json: string, pointer: string): string {
  const keys = pointer.split("/").slice(1);
  const path = keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  const root = parseTree(json);
  return String((root && findNodeAtLocation(root, path)?.value) ?? "");
}
