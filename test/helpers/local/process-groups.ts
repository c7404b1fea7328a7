import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "./store.ts";

const POLITE_MS = 2000;
const CLOCK_SLACK_SECONDS = 3;

/** Each program leads a process group, which has a file `MARK@PID` here. No other process is ever signalled. */
export class ProcessGroups {
  constructor(private readonly folder: string) {}

  add(mark: string, leader: Bun.Subprocess): void {
    const path = join(this.folder, `${mark}@${leader.pid}`);
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(path, "");
    void leader.exited.then(() => signalGroup(leader.pid, 0) || rmSync(path, { force: true }));
  }

  /** Those that still have a process, among the marks that start with `mark`. */
  living(mark = ""): number[] {
    const names = namesIn(this.folder).filter((name) => name.startsWith(mark));
    const groups = names.map((name) => ({ path: join(this.folder, name), id: Number(name.split("@").at(-1)) }));
    if (groups.length === 0) return [];
    const processes = listProcesses();
    return groups
      .filter(({ path, id }) => {
        const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
        const members = processes.filter(({ group }) => group === id);
        if (written === undefined || members.length === 0) return false;
        // A leader that is younger than the file is a stranger who was given the same id.
        const leader = members.find(({ pid }) => pid === id);
        return !leader || leader.ageSeconds + CLOCK_SLACK_SECONDS >= (Date.now() - written) / 1000;
      })
      .map(({ id }) => id);
  }

  async stop(mark: string): Promise<void> {
    for (const id of this.living(mark)) signalGroup(id, "SIGTERM");
    const deadline = Date.now() + POLITE_MS;
    while (this.living(mark).length > 0 && Date.now() < deadline) await Bun.sleep(20);
    await this.kill(mark);
  }

  async kill(mark = ""): Promise<void> {
    for (let ids = this.living(mark); ids.length > 0; ids = this.living(mark)) {
      for (const id of ids) signalGroup(id, "SIGKILL");
      await Bun.sleep(5);
    }
  }
}

export function signalGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return id > 1 && process.kill(-id, signal);
  } catch {
    return false;
  }
}

/** Without zombies, which may wait long for an init that reaps them. */
function listProcesses(): { pid: number; group: number; ageSeconds: number }[] {
  const { stdout } = Bun.spawnSync(["ps", "-A", "-o", "pid=,pgid=,stat=,etime="]);
  const rows = stdout
    .toString()
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([, , state]) => !state?.startsWith("Z"))
    .map(([pid, group, , age = ""]) => ({
      pid: Number(pid),
      group: Number(group),
      ageSeconds: age.split(/[-:]/).reduce((sum, part) => sum * 60 + Number(part), 0),
    }));
}
