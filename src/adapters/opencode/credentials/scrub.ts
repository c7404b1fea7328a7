// `--keys host`: takes the credentials out of the files and variables on their way into the container.

import { stripComments } from "jsonc-parser";
import type { Delivery } from "../../../tools/session.ts";
import type { Hide } from "../../shared/placeholders.ts";
import { hideInDelivery } from "../../shared/placeholders.ts";
import type { HostConfig } from "../config/host-config.ts";
import { loginFiles } from "./find.ts";

const BARE_PLACEHOLDER = /^\s*(patchlab-placeholder-\w+-key\s*)?$/;

/** Changes the delivery's files in place. */
export function scrubDelivery(delivery: Delivery, host: HostConfig, hide: Hide): Delivery {
  const { files } = delivery;
  // Emptied, because a missing file that the config names is fatal.
  for (const path of opaqueFiles(host, hide)) files.set(path, { content: "" });
  // A key that is commented out is a key all the same.
  for (const path of host.documents.flatMap(({ stagedPath }) => stagedPath ?? []))
    files.set(path, { content: stripComments(files.text(path) ?? "{}") });
  return hideInDelivery(delivery, hide);
}

/** The staged files that may hold credentials we do not know. One with nothing but a known key counts as that key. */
export function opaqueFiles(host: HostConfig, hide: Hide): string[] {
  return loginFiles(host).filter((path) => !BARE_PLACEHOLDER.test(hide(host.files.text(path) ?? "")));
}
