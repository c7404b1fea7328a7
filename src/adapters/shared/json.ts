// Reads and builds JSON whose shape is not known.
import type { Json, JsonObject } from "../../opencode/config-text.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: Json | undefined, ...path: readonly string[]): Json | undefined {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

export function objectAt(root: Json | undefined, ...path: readonly string[]): JsonObject {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : {};
}

export function textAt(root: Json | undefined, ...path: readonly string[]): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function textsAt(root: Json | undefined, ...path: readonly string[]): string[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

export function nest(path: readonly string[], value: Json): JsonObject {
  return objectAt(path.reduceRight<Json>((inner, key) => ({ [key]: inner }), value));
}

/** Every string in a value, with the keys that lead to it. An array adds no key. */
export function* textsIn(
  value: Json,
  path: readonly string[] = [],
): Generator<{ path: readonly string[]; text: string }> {
  if (typeof value === "string") yield { path, text: value };
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item, path);
  else if (isObject(value)) for (const [key, item] of Object.entries(value)) yield* textsIn(item, [...path, key]);
}

export function mapTexts(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}

/** Objects merge deeply, and anything else is replaced by the later one. */
export function mergeConfigs(configs: readonly JsonObject[]): JsonObject {
  const merged = new Map<string, Json>();
  for (const [key, value] of configs.flatMap((config) => Object.entries(config))) {
    const earlier = merged.get(key);
    merged.set(key, isObject(earlier) && isObject(value) ? mergeConfigs([earlier, value]) : value);
  }
  return Object.fromEntries(merged);
}

export function without(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
