import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseIni } from "../../src/config/mirrors/ini.ts";
import { readMirrors, withoutLogins } from "../../src/config/mirrors/mirrors.ts";
import { Events } from "../../src/support/events.ts";
import { User, writeFiles } from "../helpers/user.ts";

async function mirrorsOf(files: Record<string, string>, env: Record<string, string> = {}) {
  using user = new User();
  writeFiles(user.home, files);
  const warnings: string[] = [];
  const events = new Events(({ message }) => warnings.push(message));
  return { ...(await readMirrors({ HOME: user.home, ...env }, events)), warnings };
}

const LOGIN = "me:hunter2@";
const SETTINGS = {
  ".npmrc": `; mine\nregistry = "https://${LOGIN}npm.example/"\n@team:registry=https://team.example/npm/\n//team.example/npm/:_authToken=hunter2\nprefix=/opt\n`,
  ".yarnrc.yml": "npmRegistryServer: https://yarn.example\nnpmAuthToken: hunter2\n",
  ".config/pip/pip.conf": `[global]\ntimeout = 5\nindex-url = https://${LOGIN}pip.example/simple\nextra-index-url =\n\thttps://a.example/?token=hunter2\n\thttps://b.example/\n`,
  ".config/uv/uv.toml": `cache-dir = "/x"\n[[index]]\nurl = "https://${LOGIN}uv.example/simple"\ndefault = true\n`,
  ".cargo/config.toml": `[source.crates-io]\nreplace-with = "team"\n[registries.team]\nindex = "sparse+https://cargo.example/"\ntoken = "hunter2"\n`,
  ".config/go/env": `GOPROXY=https://${LOGIN}go.example,direct\nGOPATH=/x\n`,
  ".m2/settings.xml": `<settings xmlns="urn:x"><servers><server><password>hunter2</password></server></servers>
    <!-- ours --><mirrors><mirror><id>team</id><mirrorOf>*</mirrorOf><url>https://maven.example/a&amp;b</url></mirror></mirrors></settings>`,
};

test("each package manager's registries come along, and nothing else", async () => {
  const { files, environment, warnings } = await mirrorsOf(SETTINGS, {
    UV_INDEX: `a=https://${LOGIN}env.example/`,
    PIP_PASSWORD: "hunter2",
  });
  expect(warnings).toEqual([]);
  expect(JSON.stringify([files, environment])).not.toContain("hunter2");
  expect(environment).toEqual({ UV_INDEX: "a=https://env.example/", COREPACK_NPM_REGISTRY: "https://npm.example" });
  expect(files).toMatchObject({
    ".npmrc": "registry=https://npm.example/\n@team:registry=https://team.example/npm/\n",
    ".yarnrc.yml": "npmRegistryServer: https://yarn.example",
    ".config/pip/pip.conf":
      "[global]\nindex-url=https://pip.example/simple\nextra-index-url=https://a.example/ https://b.example/\n",
    ".config/go/env": "GOPROXY=https://go.example,direct\n",
  });
  expect(Bun.TOML.parse(files[".config/uv/uv.toml"])).toEqual({
    index: [{ url: "https://uv.example/simple", default: true }],
  });
  expect(Bun.TOML.parse(files[".cargo/config.toml"])).toEqual({
    source: { "crates-io": { "replace-with": "team" } },
    registries: { team: { index: "sparse+https://cargo.example/" } },
  });
  expect(Bun.XML.parse(files[".m2/settings.xml"])).toEqual({
    settings: { mirrors: { mirror: { id: "team", mirrorOf: "*", url: "https://maven.example/a&b" } } },
  });
});

test("files with a BOM and CRLF give the same", async () => {
  const saved = Object.entries(SETTINGS).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  expect(await mirrorsOf(Object.fromEntries(saved))).toEqual(await mirrorsOf(SETTINGS));
});

test("settings without a registry give nothing, and broken ones a warning that quotes nothing", async () => {
  const plain = {
    ".npmrc": "fund=false\n",
    ".cargo/config.toml": "[build]\njobs = 2\n",
    ".m2/settings.xml": "<settings/>",
  };
  expect(await mirrorsOf(plain)).toEqual({ files: {}, environment: {}, origins: [], warnings: [] });
  const { warnings } = await mirrorsOf({ ".cargo/config.toml": "token = hunter2" });
  expect(warnings).toEqual([
    expect.stringMatching(/^Cannot read \S+config.toml, so the sandbox goes without its mirrors$/),
  ]);
});

test("no login survives in an address", () => {
  const login = fc.stringMatching(/^[\w%!$&*+,;=:@.~#?-]{1,20}$/);
  fc.assert(
    fc.property(login, (text) => withoutLogins(`https://${text}@host.example:8/a`) === "https://host.example:8/a"),
    { seed: 1 },
  );
});

test("an INI file reads back as it was written, however it is spaced", () => {
  const values = fc.dictionary(fc.stringMatching(/^[a-z@][\w:/.-]{0,9}[a-z]$/), fc.stringMatching(/^[\w:/=.]{1,12}$/), {
    minKeys: 1,
  });
  fc.assert(
    fc.property(
      values,
      fc.constantFrom("=", " = ", "\t=\t"),
      fc.constantFrom("\n", "\r\n", " # note\n\n"),
      (given, sign, end) => {
        const lines = ["[main]", ...Object.entries(given).map((pair) => pair.join(sign))];
        expect({ ...parseIni(lines.join(end)).main }).toEqual({ ...given });
      },
    ),
    { seed: 1 },
  );
});
