import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import type { ModelRequest } from "../../scripts/scripted-model.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";

const FILES = { "test.sh": 'echo "answer is $(cat answer)"; grep -qx 42 answer\n', "tests/old.sh": "true\n" };
const MESSY_CHECK =
  "echo junk >junk; mkdir -p out; echo junk >out/junk; echo '# more' >>test.sh; git add junk; git commit -qm Junk; sh test.sh";

const work = ({ toolResults, model }: ModelRequest, shell: string) =>
  toolResults.length === 0 ? { shell } : { text: `Done by ${model}` };
const reportOf = (user: SandboxUser) => JSON.parse(user.read("../report.json"));

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a weak model fails twice, and a strong one gets the handoff and passes", async () => {
    await using user = await SandboxUser.start(
      major,
      (request) =>
        work(
          request,
          request.model === "main"
            ? "echo 41 >answer; rm -f tests/old.sh"
            : "echo 42 >answer; echo $OPENAI_API_KEY >~/key",
        ),
      FILES,
    );
    const github = { GITHUB_OUTPUT: join(user.root, "output"), GITHUB_STEP_SUMMARY: join(user.root, "summary") };
    Object.assign(user.env, github, { GITHUB_ACTIONS: "true", OPENAI_API_KEY: "sk-stays-out-of-reports" });
    const flags = ["--escalate", "scripted/main,scripted/other", "--report", "../report.json"];
    const result = await user.create("-p", "Find the answer", "--verify", `cat ~/key; ${MESSY_CHECK}`, ...flags);
    expect(result).toMatchObject({ exitCode: 0, stdout: "Done by other\n" });
    expect(result.stderr).toContain("The work alters test or CI files: tests/old.sh (deleted)");

    const [, retry, takeover] = user.model.requests.filter(({ toolResults }) => toolResults.length === 0);
    expect(retry?.prompt).toContain("answer is 41");
    expect(retry?.messages.map(({ text }) => text)).toContain("Find the answer");
    expect(takeover?.model).toBe("other");
    expect(takeover?.prompt).toMatch(/^Find the answer.*Previous model: scripted\/main.*answer: \+1 -0.*answer is 41/s);
    expect(takeover?.messages.filter(({ role }) => role === "assistant")).toEqual([]);

    const report = reportOf(user);
    expect(report).toMatchObject({
      formatVersion: 1,
      status: "passed",
      branch: `patchlab/${report.id}`,
      answer: "Done by other",
      changedFiles: [
        { path: "answer", change: "added", insertions: 1, altersChecks: false },
        { path: "tests/old.sh", change: "deleted", altersChecks: true },
      ],
      attempts: [
        { candidate: "scripted/main", check: { passed: false, exitCode: 1 } },
        { candidate: "scripted/main", check: { passed: false } },
        { candidate: "scripted/other", check: { passed: true, output: "[credential]\nanswer is 42" } },
      ],
    });
    expect(await user.git("log", "--format=%s", report.branch)).toBe("Find the answer\nFind the answer\nStart");
    expect(user.read(github.GITHUB_OUTPUT)).toBe(
      `id=${report.id}\nstatus=passed\nbranch=${report.branch}\nreport=${join(user.root, "report.json")}\n`,
    );
    expect(user.read(github.GITHUB_STEP_SUMMARY)).toContain("| 3 | scripted/other | passed |");
  });
});
