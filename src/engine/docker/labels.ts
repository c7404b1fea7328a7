import { stateFolder } from "../../support/paths.ts";

/** Says which state folder a container or image belongs to. `gc` touches nothing without it. */
export const STATE_LABEL = "patchlab.state";
/** On images: `base`, `tool` or `warm`. */
export const KIND_LABEL = "patchlab.kind";
export const TITLE_LABEL = "patchlab.title";
/** On images: the image below, and the bytes that belong to it. */
export const BUILT_ON_LABEL = "patchlab.built-on";
export const SHARED_BYTES_LABEL = "patchlab.shared-bytes";

export type ImageKind = "base" | "tool" | "warm";

export function ownLabelFilter(): string {
  return `--filter=label=${STATE_LABEL}=${stateFolder()}`;
}

export function imageLabelInstruction(kind: ImageKind, title: string, builtOn: string, sharedBytes: number): string {
  const labels = {
    [STATE_LABEL]: stateFolder(),
    [KIND_LABEL]: kind,
    [TITLE_LABEL]: title,
    [BUILT_ON_LABEL]: builtOn,
    [SHARED_BYTES_LABEL]: sharedBytes,
  };
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${quote(String(value).replace(/[\r\n]/g, " "))}`);
  return `LABEL ${pairs.join(" ")}`;
}

/** A Dockerfile word that stays text. It must hold no line break. */
export function quote(text: string): string {
  return `"${text.replace(/["\\$]/g, "\\$&")}"`;
}
