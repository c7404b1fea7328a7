// The user's own detectors, in `~/.patchlab/languages/`.

import { join } from "node:path";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { stateFolder } from "../support/paths.ts";
import { listYamlFiles, mapping, readYaml } from "../support/yaml.ts";
import type { Folder } from "./folder.ts";
import type { BaseChoice } from "./image-plan.ts";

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

/** The base that the nearest marker calls for, from the source folder upwards. */
export async function detectCustomBase(source: Folder, events: Events): Promise<BaseChoice | undefined> {
  const detectors = await readDetectors(events);
  return source.lineage.flatMap((folder) => detectors.flatMap((detect) => detect(folder) ?? []))[0];
}

type Detect = (folder: Folder) => BaseChoice | undefined;

/** A later file takes the place of an earlier one with the same marker. One that is invalid is named and skipped. */
async function readDetectors(events: Events): Promise<Detect[]> {
  const byMarker = new Map<string, Detect>();
  for (const path of await listYamlFiles(join(stateFolder(), "languages"))) {
    try {
      const detector = await readYaml(Detector, path);
      byMarker.set(detector.marker, toDetect(detector));
    } catch (error) {
      events.warn(`Skipped the language in ${path}: ${messageOf(error).replace(`${path}:`, "line ")}`);
    }
  }
  return [...byMarker.values()];
}

function toDetect({ marker, default_image: defaultImage, version }: v.InferOutput<typeof Detector>): Detect {
  const pattern = new RegExp(version?.pattern ?? "", "m");
  return (folder) => {
    const text = folder.text(marker);
    if (text === undefined) return undefined;
    const groups = version && pattern.exec(version.strategy === "regex" ? text : valueAt(text, version.pointer));
    const image = groups && version.image_template.replace(/\{(\d+)\}/g, (_, group) => groups[Number(group)] ?? "");
    if (image) return { image, reason: `${marker} asks for that version` };
    return { image: defaultImage, reason: `the project has a ${marker}` };
  };
}

function valueAt(json: string, pointer: string): string {
  const keys = pointer.split("/").slice(1);
  const path = keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  const root = parseTree(json);
  return String((root && findNodeAtLocation(root, path)?.value) ?? "");
}
