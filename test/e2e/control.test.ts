import { expect, test } from "bun:test";
import { SandboxUser } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";

/** Forks until it is refused, and takes each id that comes free. */
const TAKE_EVERY_ID = `perl -e '$SIG{TERM} = "IGNORE"; $| = 1; while (1) {
  $child = fork; if (!defined $child) { print "full" } elsif (!$child) { sleep 300; exit }
  select undef, undef, undef, 0.01 }'`;

async function processesOf(user: SandboxUser) {
  const listing = await user.must(["docker", "top", ...(await user.containers()), "-o", "pid,comm"]);
  return listing
    .split("\n")
    .slice(1)
    .map((line) => line.trim().split(/\s+/)[1]);
}

test("an agent is stopped and its work collected, however it hides, and even when it has taken every process id", async () => {
  await using user = await SandboxUser.start(1);
  const id = await user.plain("--pids-limit=48");
  const interrupt = async (task: string, isAtWork: (processes: unknown[]) => boolean) => {
    const { child, result } = user.start([user.binary, "resume", "-p", task]);
    await eventually(async () => isAtWork(await processesOf(user)));
    child.kill("SIGINT");
    expect((await result).exitCode).toBe(130);
  };

  const own = user.start([user.binary, "exec", "--", "tail", "-f", "/dev/null"]);
  await eventually(async () => (await processesOf(user)).includes("tail"));
  const hide = `echo one >work; trap '' TERM; (env -i setsid sleep 300 >/dev/null 2>&1 &); exec env -i perl -e 'sleep 300'`;
  await interrupt(hide, (processes) => processes.includes("perl"));
  expect(await processesOf(user)).toEqual(["docker-init", "sleep", "sh", "tail"]);
  own.child.kill("SIGINT");
  await own.result;

  await interrupt(`echo two >>work; ${TAKE_EVERY_ID}`, (processes) => processes.length >= 48);
  expect(await processesOf(user)).toEqual(["docker-init", "sleep"]);
  expect(await user.git("show", `patchlab/${id}:work`)).toBe("one\ntwo");

  const leaveBehind = `echo three >>work; ${TAKE_EVERY_ID} >~/log 2>&1 & until [ -s ~/log ]; do :; done`;
  expect((await user.patchlab("resume", "-p", leaveBehind)).stderr).toContain("No process can start");
  expect(await user.git("show", `patchlab/${id}:work`)).toBe("one\ntwo\nthree");
});

test("our own scripts get neither the repository's variables nor the agent's programs", async () => {
  // With these, the loader of every program writes a file that bears its user's name.
  const variables = { LD_DEBUG: "libs", LD_DEBUG_OUTPUT: "/tmp/loaded", GIT_DIR: "/nowhere" };
  await using user = await SandboxUser.start(1, undefined, {
    ".patchlab.json": JSON.stringify({ environment_variables: variables }),
  });
  const id = await user.plain("--network=locked");
  expect(await user.inside('echo "$GIT_DIR"; find /tmp -name "loaded.*" -user root')).toBe("/nowhere");

  await user.inside(`echo one >work; mkdir -p ~/.local/bin; cd ~/.local/bin
    for name in git sleep tar mkdir sh; do printf '#!/bin/sh\\nexit 9\\n' >$name; chmod +x $name; done`);
  await user.must(["docker", "restart", "-t", "0", ...(await user.containers())]);
  await user.succeed("exec", "--", "/bin/sh", "-c", "echo two >>work");
  expect(await user.git("show", `patchlab/${id}:work`)).toBe("one\ntwo");
});
