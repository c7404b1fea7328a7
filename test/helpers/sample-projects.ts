// A small project for each package manager. Each has a test that needs a package, and says what it ran on.
import { join } from "node:path";
import { condaFolder } from "../../scripts/environment/conda.ts";
import { GO_MODULE, PACKAGES } from "../../scripts/environment/toolchains/downloads.ts";
import { MAVEN_PROJECT } from "../../scripts/environment/toolchains/maven-project.ts";
import { GO, NODE, PYTHON, RUST } from "../../scripts/environment/toolchains/stand-ins.ts";
import type { Files } from "./preview.ts";
import { type User, writeFiles } from "./user.ts";

export interface SampleProject {
  readonly files: Files;
  /** Writes the lockfile, on the host. */
  readonly lock?: string;
  /** Needs no network, and leaves a line in the file `ran`. */
  readonly test: string;
}

const nodeFiles = (manifest = {}) => ({
  "package.json": { scripts: { test: "node test.js" }, devDependencies: { "is-number": "7.0.0" }, ...manifest },
  "test.js": `require("is-number");
    const manager = process.env.npm_config_user_agent.match(/^\\w+\\/\\d+/)[0].replace(/^npm.*/, "npm");
    require("fs").writeFileSync("ran", manager + " on " + parseInt(process.versions.node) + "\\n");`,
});
const pythonFiles = (manager: string, settings: string) => ({
  "pyproject.toml": `[project]\nname = "sample"\nversion = "1"\ndescription = ""\nrequires-python = "==3.12.*"\n${settings}`,
  "test_sample.py": `import readline, sys\ndef test(): print("${manager} on %d.%d" % sys.version_info[:2], file=open("ran", "w"))`,
});

export function sampleProjects(registry: string) {
  return {
    npm: {
      files: nodeFiles({ engines: { node: ">=16 <21" } }),
      lock: "npm install --package-lock-only",
      test: "npm test",
    },
    pnpm: {
      files: nodeFiles(),
      lock: `node ${PACKAGES}/npm/pnpm/bin/pnpm.cjs install --lockfile-only`,
      test: "pnpm test",
    },
    yarn: {
      files: {
        ...nodeFiles(),
        ".yarnrc.yml": `npmRegistryServer: ${registry}/npm\nunsafeHttpWhitelist: ["*"]\nenableTelemetry: false`,
        "yarn.lock": "",
        ".gitignore": ".yarn",
      },
      lock: `CI= node ${PACKAGES}/npm/yarnpkg-cli-dist/bin/yarn.js install --mode=update-lockfile --no-immutable`,
      test: "yarn test",
    },
    uv: {
      files: pythonFiles("uv", '[dependency-groups]\ntest = ["pytest"]'),
      lock: "uv lock",
      test: "uv run --offline pytest",
    },
    poetry: {
      files: pythonFiles(
        "poetry",
        `[tool.poetry]\npackage-mode = false\nsource = [{ name = "ours", url = "${registry}/simple" }]
        [tool.poetry.group.test]\noptional = true\ndependencies.pytest = "*"`,
      ),
      lock: "uv tool run poetry lock",
      test: "poetry run pytest",
    },
    pip: {
      files: {
        ...pythonFiles(
          "pip",
          'optional-dependencies.test = ["pytest"]\n[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"',
        ),
        "src/sample.py": "",
        "conftest.py": "import sample",
      },
      test: "pytest",
    },
    go: {
      files: {
        "go.mod": `module sample\ngo 1.24\nrequire ${GO_MODULE.path} ${GO_MODULE.version}`,
        "sample_test.go": `package sample\nimport ("os"; "runtime"; "testing"; _ "${GO_MODULE.path}")
          func TestRuns(*testing.T) { os.WriteFile("ran", []byte("go on " + runtime.Version()[2:6] + "\\n"), 0o644) }`,
      },
      lock: "go mod tidy",
      test: "GOPROXY=off go test -vet=off -gcflags='all=-N -l'",
    },
    cargo: {
      files: {
        "Cargo.toml": '[package]\nname = "sample"\nversion = "1.0.0"\n[dev-dependencies]\nanswer = "1"',
        "rust-toolchain.toml": '[toolchain]\nchannel = "1.72"',
        "src/lib.rs":
          '#[test] fn runs() { std::fs::write("ran", format!("cargo got {}\\n", answer::ANSWER)).unwrap() }',
      },
      lock: "cargo generate-lockfile",
      test: "cargo test --offline --lib",
    },
    maven: {
      files: MAVEN_PROJECT,
      test: "test ! -e ran && mvn --offline test",
    },
  } satisfies Record<string, SampleProject>;
}

/** The files in which a user names their mirrors, by their path from the home folder. */
export function mirrorSettings(registry: string): Record<string, string> {
  return {
    ".npmrc": `registry=${registry}/npm/`,
    ".config/pip/pip.conf": `[global]\nindex-url = ${registry}/simple\ntrusted-host = ${new URL(registry).hostname}`,
    ".config/uv/uv.toml": `[[index]]\nurl = "${registry}/simple"\ndefault = true`,
    ".config/go/env": `GOPROXY=${registry}/go\nGOSUMDB=off`,
    ".cargo/config.toml": `source.crates-io.replace-with = "ours"\nsource.ours.registry = "sparse+${registry}/cargo/"`,
    ".m2/settings.xml": `<settings><mirrors><mirror>
      <id>maven-default-http-blocker</id><mirrorOf>*</mirrorOf><url>${registry}/maven</url>
    </mirror></mirrors></settings>`,
  };
}

export function registryVariables(registry: string): Record<string, string> {
  return {
    npm_config_registry: `${registry}/npm/`,
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    PIP_INDEX_URL: `${registry}/simple`,
    PIP_TRUSTED_HOST: new URL(registry).hostname,
    UV_DEFAULT_INDEX: `${registry}/simple`,
    GOPROXY: `${registry}/go`,
    GOSUMDB: "off",
  };
}

/** With its lockfile, which names the test's own registry and so cannot be kept. */
export async function addProject(user: User, folder: string, { files, lock }: SampleProject, registry: string) {
  const cwd = join(user.project, folder);
  writeFiles(cwd, files);
  const programs = [...[NODE, PYTHON, GO, RUST].map(({ conda }) => condaFolder(conda)), join(PACKAGES, "uv/bin")];
  // A home of its own, so that what these programs write there is not taken for the user's settings.
  const env = { ...registryVariables(registry), HOME: join(user.root, "locking"), GOFLAGS: "-modcacherw" };
  writeFiles(env.HOME, mirrorSettings(registry));
  if (lock) await user.must(["sh", "-c", lock], { cwd, env: { ...env, PATH: [...programs, user.env.PATH].join(":") } });
}
