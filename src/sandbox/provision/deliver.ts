import type { SetFile } from "../../support/file-set.ts";
import type { Runner } from "../../support/runner.ts";
import { exportLines, shellScript } from "../../support/runner.ts";
import type { Delivery } from "../../tools/session.ts";
import deliverScript from "./deliver.sh" with { type: "text" };

/** Sends files and variables on stdin, so that they show in no argv and not to whoever asks the engine. Later parts win. */
export function deliver(container: Runner, ...parts: readonly Delivery[]): Promise<void> {
  const variables = exportLines(Object.assign({}, ...parts.map(({ environment }) => environment)));
  return unpackInto(
    container,
    new Map([...parts.flatMap(({ files }) => [...files]), [".patchlab/environment", { content: variables }]]),
    parts.flatMap(({ replaces }) => replaces),
  );
}

/** Writes files under the container's home, after removing the folders in `replaces`. */
export async function unpackInto(
  container: Runner,
  files: ReadonlyMap<string, SetFile>,
  replaces: readonly string[] = [],
): Promise<void> {
  const executables = [...files].filter(([, { isExecutable }]) => isExecutable).map(([path]) => `${path}\0`);
  const tar = new Bun.Archive({
    ...Object.fromEntries([...files].map(([path, { content }]) => [path, content])),
    ".patchlab/executables": executables.join(""),
  });
  await container.text(shellScript(deliverScript, ...replaces), { input: await tar.bytes() });
}
