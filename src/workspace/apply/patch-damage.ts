// What an editor, a shell or a clipboard does to a patch. git then blames the files, or the patch's syntax.

import { foreignEncodingOf, readSample } from "../../support/encoding.ts";
import { PatchlabError } from "../../support/errors.ts";

const WRITE_AGAIN = "Or write it again, with no shell or editor between: patchlab patch -o FILE";

/** For a patch that git has refused with `complaint`. */
export async function findDamage(patch: string, complaint: string): Promise<PatchlabError | undefined> {
  const damage = (cause: string, cure: string): PatchlabError =>
    new PatchlabError(`${patch} ${cause}, so it does not apply. Nothing was changed`, { hints: [cure, WRITE_AGAIN] });
  const start = await readSample(patch);
  if (foreignEncodingOf(start) === "UTF-16")
    return damage("was saved as UTF-16", "Save it as UTF-8, with LF line ends. Windows PowerShell's > writes UTF-16");
  // The lines of a CRLF file end so in any patch, but git never ends its own lines so.
  if (/^(diff --git .*|@@ [-+\d, ]+ @@)\r$/m.test(Buffer.from(start).toString("latin1")))
    return damage("was saved with CRLF line ends", "Save it with LF line ends");
  if (/corrupt (binary )?patch/.test(complaint) && (await Bun.file(patch).slice(-1).text()) !== "\n")
    return damage("has no newline at its end", "Add one, and see that no lines were lost after it");
  return undefined;
}
