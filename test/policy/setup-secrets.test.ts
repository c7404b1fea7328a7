import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

const TOKEN = "npm_0123456789abcdefghij";
const NPMRC = `registry=https://npm.example/\n//npm.example/:_authToken=${TOKEN}\n`;

function holders(folder: string, text: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(text))
    .map(({ name }) => name);
}

test("set-up gets a secret file and variable, and the agent gets the mirror without them", async () => {
  await using user = await LocalUser.start();
  user.writeHome({ ".npmrc": NPMRC, ".patchlab/configuration.yaml": "setup_env: [TEAM_PW]" });
  user.env.TEAM_PW = "team-token-of-the-day";
  const setup =
    'grep -c _authToken ~/.npmrc >~/seen; printf %s "$TEAM_PW" | wc -c >>~/seen; cp ~/.npmrc ~/debug.log; echo $TEAM_PW | tee ~/kept; cat ~/.npmrc; exit 1';
  const task = 'cat ~/seen ~/.npmrc; echo "[$TEAM_PW]"';
  const flags = ["--tool=shell", "--setup-secret", join(user.home, ".npmrc"), "--setup", setup];
  const { stdout, stderr, report } = await user.createWithReport(...flags, "-p", task);
  expect(stdout.replaceAll(" ", "")).toBe("1\n21\nregistry=https://npm.example/\n[]\n");
  expect(stderr).toMatch(/_authToken=\[credential\].*are removed: .*debug\.log/s);
  expect(JSON.stringify(report)).not.toContain(TOKEN);
  for (const folder of [user.state, user.containers()[0].files])
    expect([holders(folder, TOKEN), holders(folder, "team-token")]).toEqual([[], []]);

  await user.removeContainers();
  expect(await user.inside("head -n 1 ~/seen")).toBe("1");
});

test("a short secret that set-up has kept is warned about, and nothing is cached", async () => {
  await using user = await LocalUser.start();
  user.env.DB_PASSWORD = "shortish";
  const flags = ["--setup-env=DB_PASSWORD", "--setup", "echo $DB_PASSWORD >~/kept"];
  expect((await user.create("--no-interactive", ...flags)).stderr).toMatch(/the agent can read: \S+kept/);
  expect(await user.patchlab("warm", ...flags)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("nothing is cached"),
  });
});

test("a registry's refusal suggests the flags", async () => {
  await using user = await LocalUser.start();
  const { stderr } = await user.create("--no-interactive", "--setup", "echo npm error code E401; exit 1");
  expect(stderr).toMatch(/--setup-secret.*--setup-env/);
});

test.each([
  [["--setup-secret=/etc/hostname"], "not under your home folder"],
  [["--setup-secret=~/missing"], "does not exist"],
  [["--setup-env=UNSET"], "UNSET is not set"],
  [["--env=1x=y"], "a variable's name"],
  [["--env=PATH=/x"], "keeps its own"],
])("create %j is refused before anything is made", async (args, message) => {
  await using user = await LocalUser.start();
  expect(await user.create("--no-interactive", ...args)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
  expect(user.archives()).toEqual([]);
});

test("--env gives the agent a value or a variable of the host's, in later sessions too, and set-up neither", async () => {
  await using user = await LocalUser.start();
  user.env.FROM_HOST = "host";
  const task = 'echo "$(cat ~/seen)|$GIVEN|$FROM_HOST"';
  const flags = [
    "--tool=shell",
    "--env",
    "GIVEN=a='b' $c",
    "--env=FROM_HOST",
    "--setup",
    'echo "$GIVEN$FROM_HOST" >~/seen',
  ];
  expect((await user.create(...flags, "-p", task)).stdout).toBe("|a='b' $c|host\n");
  expect(await user.succeed("resume", "-p", task)).toBe("|a='b' $c|host");
});

test("--no-mirrors leaves the user's registries out", async () => {
  await using user = await LocalUser.start();
  user.writeHome({ ".npmrc": NPMRC });
  expect((await user.create("--tool=shell", "-p", "cat ~/.npmrc")).stderr).toContain("npm.example");
  expect((await user.create("--tool=shell", "--no-mirrors", "-p", "test ! -e ~/.npmrc")).exitCode).toBe(0);
});

test("an address without a login is no secret", async () => {
  await using user = await LocalUser.start();
  user.writeHome({ ".npmrc": "registry=https://npm.example/" });
  user.env.DATABASE_URL = "postgres://localhost/test";
  const flags = ["--setup-secret=~/.npmrc", "--setup-env=DATABASE_URL", "--setup", "echo $DATABASE_URL >~/kept"];
  const { stdout } = await user.create("--tool=shell", ...flags, "-p", "cat ~/kept ~/.npmrc");
  expect(stdout).toBe("postgres://localhost/test\nregistry=https://npm.example/\n");
});
