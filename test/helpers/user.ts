import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { makeDockerConfig } from "../../scripts/environment/docker-config.ts";
import { type Major, openCodeFolder } from "../../scripts/environment/opencode.ts";

export const MAJORS: Major[] = [1, 2];

const DOCKER_PLUGINS = process.env.DOCKER_CONFIG && join(process.env.DOCKER_CONFIG, "cli-plugins");

interface Options {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array | object>) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path, isRaw ? content : `${JSON.stringify(content, null, 2)}\n`);
  }
}

/** Somebody with a scratch home, a project folder, a cleared environment and no git identity. */
export class User {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "user-")));
  readonly binary: string = BINARY;
  readonly home = join(this.root, "home");
  readonly project = join(this.root, "project");
  readonly openCodeConfig = join(this.home, ".config/opencode");
  readonly env: Record<string, string | undefined>;

  /** `major` puts that OpenCode on the user's PATH. */
  constructor(major?: Major) {
    mkdirSync(this.home);
    mkdirSync(this.project);
    this.env = {
      HOME: this.home,
      PATH: [dirname(BINARY), ...(major ? [openCodeFolder(major)] : []), process.env.PATH].join(":"),
      LANG: "C.UTF-8",
      TMPDIR: this.root,
      DOCKER_HOST: process.env.DOCKER_HOST,
      DOCKER_BUILDKIT: process.env.DOCKER_BUILDKIT,
      DOCKER_CONFIG: makeDockerConfig(join(this.root, "docker-config"), DOCKER_PLUGINS),
      GIT_CONFIG_SYSTEM: join(import.meta.dir, "system.gitconfig"),
    };
  }

  start(argv: string[], { cwd = this.project, env, input }: Options = {}) {
    const stdin = input === undefined ? "ignore" : Buffer.from(input);
    const options = { cwd, env: { ...this.env, PWD: cwd, ...env }, stdin, stdout: "pipe", stderr: "pipe" } as const;
    const child = Bun.spawn(argv, options);
    const result = Promise.all([child.stdout.text(), child.stderr.text(), child.exited]).then(
      ([stdout, stderr, exitCode]) => ({ stdout, stderr, exitCode }),
    );
    return { child, result };
  }

  run(argv: string[], options?: Options) {
    return this.start(argv, options).result;
  }

  /** Runs a command that must succeed, and returns its trimmed output. */
  async must(argv: string[], options?: Options) {
    const { stdout, stderr, exitCode } = await this.run(argv, options);
    if (exitCode !== 0) throw new Error(`${argv.join(" ")} exited with ${exitCode}\n${stderr}${stdout}`);
    return stdout.trimEnd();
  }

  patchlab(...args: string[]) {
    return this.run([this.binary, ...args]);
  }

  /** OpenCode on the host, kept from waiting for a network that the tests do not have. */
  opencode(args: string[], options: Options = {}) {
    return this.run(["opencode", ...args], { ...options, env: { ...OFFLINE, ...options.env } });
  }

  git(...args: string[]) {
    return this.must(["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args]);
  }

  write(files: Parameters<typeof writeFiles>[1]) {
    writeFiles(this.project, files);
  }

  read(path: string) {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  async commit(files: Parameters<typeof writeFiles>[1], message = "Change files") {
    this.write(files);
    await this.git("add", "--all");
    await this.git("commit", "--quiet", "--allow-empty", "--message", message);
  }

  async initRepository(files: Parameters<typeof writeFiles>[1] = { "README.md": "# Sample\n" }) {
    await this.git("init", "--quiet", "--initial-branch=main");
    await this.commit(files, "Start");
  }

  [Symbol.dispose]() {
    rmSync(this.root, { recursive: true, force: true });
  }
}

export const OFFLINE = {
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  npm_config_offline: "true",
};
