// Brings a stored record up to today's format. It is written back only by the next command that changes it.
import * as v from "valibot";
import { PatchlabError } from "../../support/errors.ts";

export type Migration = (record: Readonly<Record<string, unknown>>) => Record<string, unknown>;

/** The first leads from version 1 to version 2. A released step never changes. */
const MIGRATIONS: readonly Migration[] = [];

export const FORMAT_VERSION = MIGRATIONS.length + 1;

export const Versioned = v.looseObject({ formatVersion: v.pipe(v.number(), v.integer(), v.minValue(1)) });

export function migrate(stored: v.InferOutput<typeof Versioned>, path: string, steps = MIGRATIONS): unknown {
  const latest = steps.length + 1;
  if (stored.formatVersion > latest)
    throw new PatchlabError(`${path} was written by a newer patchlab`, { hints: ["Upgrade patchlab to open it"] });
  const migrated = steps
    .slice(stored.formatVersion - 1)
    .reduce<Record<string, unknown>>((record, step) => step(record), stored);
  return { ...migrated, formatVersion: latest };
}
