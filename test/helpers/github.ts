// A GitHub for the real gh: its API on a socket in the user's folder, and its repositories as bare ones beside it.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { installGh } from "../../scripts/environment/gh.ts";
import { type User, writeFiles } from "./user.ts";

const HOST = "github.localhost";
const TOKEN = "made-up-token-for-gh";

export class GitHub {
  readonly pulls = [];
  permission = "WRITE";
  /** GitHub's reason for refusing to open a pull request. */
  refusal?: string;
  private readonly server;

  private constructor(private readonly user: User) {
    const socket = join(user.root, "github.sock");
    this.server = Bun.serve({ unix: socket, fetch: (request) => this.answer(request) });
    writeFiles(user.root, {
      "gh/config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n`,
      "github/ssh": '#!/bin/sh\ncd "$(dirname "$0")" && eval "$2"\n',
    });
    chmodSync(join(user.root, "github/ssh"), 0o755);
  }

  /** Publishes the user's repository as `acme/app`, which becomes their `origin`. */
  static async start(user: User) {
    const github = new GitHub(user);
    Object.assign(user.env, {
      PATH: `${await installGh()}:${user.env.PATH}`,
      GH_CONFIG_DIR: join(user.root, "gh"),
      GH_HOST: HOST,
      GH_TOKEN: TOKEN,
      GH_TELEMETRY: "false",
      GIT_SSH: join(user.root, "github/ssh"),
      GIT_SSH_VARIANT: "simple",
    });
    await github.addRemote("origin", "acme/app");
    return github;
  }

  url(name = "acme/app") {
    return `git@${HOST}:${name}.git`;
  }

  folder(name = "acme/app") {
    return join(this.user.root, "github", `${name}.git`);
  }

  async addRemote(remote: string, name: string) {
    await this.user.git("clone", "--quiet", "--bare", "--no-local", ".", this.folder(name));
    await this.user.git("remote", "add", remote, this.url(name));
  }

  /** In `acme/app`. */
  git(...args: string[]) {
    return this.user.git("-C", this.folder(), ...args);
  }

  /** Somebody else commits to a branch. */
  async commit(branch: string, files: Record<string, string>) {
    const clone = join(this.user.root, crypto.randomUUID());
    await this.user.git("clone", "--quiet", `--branch=${branch}`, this.folder(), clone);
    writeFiles(clone, files);
    await this.user.must(["sh", "-ec", COMMIT_AND_PUSH], { cwd: clone });
  }

  private async answer(request: Request) {
    const refuse = (status: number, message: string) => Response.json({ message }, { status });
    if (request.headers.get("authorization") !== `token ${TOKEN}`) return refuse(401, "Bad credentials");
    const { pathname, searchParams } = new URL(request.url);
    const fields = request.method === "GET" ? undefined : await request.json();
    const route = `${request.method} ${pathname}`;
    if (route === "POST /graphql") {
      const nameWithOwner = `${fields.variables.owner}/${fields.variables.name}`;
      const repository = { nameWithOwner, url: `http://${HOST}/${nameWithOwner}`, viewerPermission: this.permission };
      return Response.json({ data: { repository: { ...repository, defaultBranchRef: { name: "main" } } } });
    }
    if (route === "GET /repos/me/app") return Response.json({ full_name: "me/app", parent: { full_name: "acme/app" } });
    if (route === "GET /repos/acme/app/pulls")
      return Response.json(this.pulls.filter(({ head }) => head === searchParams.get("head")));
    if (route === "POST /repos/acme/app/pulls") {
      if (this.refusal)
        return Response.json({ message: "Validation Failed", errors: [{ message: this.refusal }] }, { status: 422 });
      const number = this.pulls.length + 1;
      const html_url = `http://${HOST}/acme/app/pull/${number}`;
      this.pulls.push({ ...fields, number, html_url, state: "open", base: { ref: fields.base } });
      return Response.json(this.pulls.at(-1), { status: 201 });
    }
    const pull = this.pulls.find(({ number }) => route === `PATCH /repos/acme/app/pulls/${number}`);
    return pull ? Response.json(Object.assign(pull, fields)) : refuse(404, "Not Found");
  }

  [Symbol.dispose]() {
    void this.server.stop(true);
  }
}

const COMMIT_AND_PUSH = `
  git add --all
  git -c user.name=Other -c user.email=other@example.com commit --quiet --message "From somebody else"
  git push --quiet`;
