import { findSandbox } from "../../sandbox/find.ts";
import { warnOfConflicts, warnOfWorkOffBranch } from "../../sandbox/review.ts";
import { undoLatestRound } from "../../sandbox/rounds/undo.ts";
import { nameList } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { print } from "../output/log.ts";

export default appCommand({
  description: "Take a sandbox's files back to before its latest session",
  examples: ["patchlab undo", "patchlab undo 3f2a"],
  args: { id: SANDBOX_ID },
  async run({ id }, app) {
    const sandbox = await findSandbox(app, id);
    const { title, repositories, ref } = await undoLatestRound(sandbox);
    if (repositories.length === 0) {
      print(`Nothing was changed in ${title}. Another undo takes back the one before it`);
      return;
    }
    print(`Undid ${title}`);
    for (const { root, changed } of repositories)
      print(`Put back${sandbox.repositories.length > 1 ? ` in ${root}` : ""}: ${nameList(changed) || "no file"}`);
    print(`The work as it was is at ${ref}`);
    for (const one of sandbox.repositories) warnOfWorkOffBranch(sandbox, one);
    warnOfConflicts(sandbox);
  },
});
