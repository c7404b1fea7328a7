// A user whose whole machine can be put back as it was, and whose disks are small enough to fill.

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

const MAY_MOUNT = process.env.CRASH_MAY_MOUNT === "1";

export class Stage implements AsyncDisposable {
  /** The home and the project are each on a disk of their own. None without a mount namespace. */
  readonly disks: readonly string[];
  private readonly parts: readonly string[];

  private constructor(readonly user: LocalUser) {
    this.disks = MAY_MOUNT ? [user.home, user.project] : [];
    this.parts = [user.home, user.project, user.engine.folder];
  }

  static async set(prepare: (user: LocalUser) => Promise<void>): Promise<Stage> {
    const user = await LocalUser.start();
    user.env.TMPDIR = join(user.home, "tmp");
    for (const folder of [user.env.TMPDIR, user.engine.folder]) mkdirSync(folder, { recursive: true });
    await prepare(user);
    const stage = new Stage(user);
    for (const part of stage.parts) await user.must(["cp", "-a", part, `${part}.saved`]);
    for (const disk of stage.disks) await user.must(["mount", "-t", "tmpfs", "-o", "size=8m", "crash", disk]);
    return stage;
  }

  async reset(): Promise<void> {
    await this.user.removeContainers();
    for (const part of this.parts) {
      for (const name of readdirSync(part)) rmSync(join(part, name), { recursive: true, maxRetries: 5 });
      await this.user.must(["cp", "-a", `${part}.saved/.`, part], { cwd: "/" });
    }
    // Copies have new inodes, which git would take for changes until it looks again.
    await this.user.run(["git", "update-index", "-q", "--refresh"]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const disk of this.disks) await this.user.must(["umount", "--lazy", disk], { cwd: "/" });
    await this.user[Symbol.asyncDispose]();
  }
}
