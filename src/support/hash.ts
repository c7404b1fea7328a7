/** A short name for a JSON value. */
export function contentHash(value: unknown): string {
  return Bun.SHA256.hash(JSON.stringify(value), "hex").slice(0, 24);
}
