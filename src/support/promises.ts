/** As `Promise.all`, but a failure waits for the others, so that nothing is still at work when it is handled. */
export async function allEnded<const T extends readonly unknown[]>(
  steps: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(steps);
  return Promise.all(steps);
}
