/** Joined with `=`, so that a value is never read as a flag. */
export function flag(name: string, value: string | undefined): string[] {
  return value ? [`--${name}=${value}`] : [];
}
