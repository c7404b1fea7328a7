import { stateFolder } from "../../support/paths.ts";

/** Says which state folder a container or image belongs to. `gc` touches nothing without it. */
export const STATE_LABEL = "patchlab.state";
/** On a service: the container that it serves. */
export const OWNER_LABEL = "patchlab.owner";
/** On images: `base`, `tool` or `warm`. */
export const KIND_LABEL = "patchlab.kind";
export const TITLE_LABEL = "patchlab.title";
/** On images: the image below, and the bytes that belong to it. */
export const BUILT_ON_LABEL = "patchlab.built-on";
export const SHARED_BYTES_LABEL = "patchlab.shared-bytes";

export function ownLabelFilter(): string {
  return `--filter=label=${STATE_LABEL}=${stateFolder()}`;
}
