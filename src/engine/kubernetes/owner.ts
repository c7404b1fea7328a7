import { join } from "node:path";
import * as v from "valibot";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";

const Owner = v.object({ formatVersion: v.literal(1), id: v.string() });

/**
 * Says which state folder a pod belongs to. A namespace is shared, and two CI jobs have the same path and often the
 * same host name, so it is random: `gc` must never take another's pod for an orphan.
 */
export async function ownerId(): Promise<string> {
  const path = join(stateFolder(), "cluster-owner.json");
  using _held = await lock(join(stateFolder(), "locks/cluster-owner"));
  const stored = await readJson(Owner, path);
  if (stored) return stored.id;
  const id = crypto.randomUUID();
  await writePrivateJson(path, { formatVersion: 1, id });
  return id;
}
