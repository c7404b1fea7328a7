import { requireWritable } from "../../runs/report/publish.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { warnOfConflicts, withWorkToRead } from "../../sandbox/review.ts";
import { latestRound, roundRange } from "../../sandbox/rounds/latest.ts";
import { workRange } from "../../sandbox/state/record.ts";
import { UsageError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { diffCommand, differs, statCommand } from "../../workspace/patch.ts";
import { appCommand } from "../command.ts";
import { pathspecsFor } from "../flags/paths.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { printDiff } from "../output/diff.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Show what the agent has changed",
  examples: [
    "patchlab diff",
    "patchlab diff 3f2a --stat",
    "patchlab diff --last -- src README.md",
    "patchlab diff --html review.html",
  ],
  args: {
    id: SANDBOX_ID,
    stat: { type: "boolean", description: "Show only the files and their counts" },
    last: { type: "boolean", description: "Show only the latest session's changes" },
    html: {
      type: "string",
      valueHint: "FILE",
      description: "Write a page to review them on, with the answer and the check",
    },
  },
  takesTrailing: true,
  async run({ id, stat, last, html }, app, paths) {
    if (stat && html !== undefined)
      throw new UsageError("--stat cannot be combined with --html", "The page lists the files and their counts");
    const sandbox = await findSandbox(app, id);
    if (html !== undefined) await requireWritable("--html", html);
    // A pager may hold the output for long, so it is printed after the lock is freed.
    await withWorkToRead(sandbox, async () => warnOfConflicts(sandbox));
    const round = last ? latestRound(sandbox) : undefined;
    const pathspecs = await pathspecsFor(sandbox, paths);
    const selections = sandbox.repositories.flatMap((one) => {
      const only = pathspecs.get(one.index);
      const range = round ? roundRange(sandbox, round, one) : workRange(one.record);
      return only ? { of: one, range, pathspecs: only } : [];
    });
    if (html !== undefined) {
      const [{ writePage }, { sandboxPage }] = await Promise.all([
        import("../../runs/page/page.ts"),
        import("../../runs/page/of-sandbox.ts"),
      ]);
      await writePage(html, await sandboxPage(sandbox, { selections, round, paths }));
      return log.info(`Wrote ${html}`);
    }

    if (round) log.info(`The changes of ${round.title}`);
    for (const { of, range, pathspecs: only } of selections) {
      const { repository, record } = of;
      if (!(await differs(repository.git, ...range, only))) {
        log.info(`No changes ${only.length > 0 ? `to ${nameList(paths)} ` : ""}in ${record.root}`);
        continue;
      }
      if (sandbox.repositories.length > 1) print(`# ${record.root}`);
      if (stat) print(await repository.git.text([...statCommand(...range), "--", ...only]));
      else await printDiff(repository.git, [...diffCommand(...range), "--", ...only]);
    }
  },
});
