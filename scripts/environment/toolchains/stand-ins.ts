// Stand-ins for the official images, which the private engine cannot pull. Each has its language at the paths and with
// the variables of the published Dockerfile, and no program that the official image lacks.

import { contentHash } from "../../../src/support/hash.ts";
import { run, tryRun } from "../../../src/support/process.ts";
import { type CondaOrder, condaPrefix } from "../conda.ts";
import { BARE_IMAGE } from "../images.ts";

export interface StandIn {
  readonly tags: readonly [string, ...string[]];
  readonly conda: CondaOrder;
  /** The files that it gets, from conda's prefix, and those among them that no test needs. */
  readonly files: readonly string[];
  readonly without?: readonly string[];
  readonly instructions: readonly string[];
}

const ALONE = ["--no-deps"];
const IN_USR_LOCAL = ["--relocate-prefix=/usr/local"];
const ARCHITECTURE = process.arch === "arm64" ? "aarch64" : "x86_64";

export const PYTHON: StandIn = {
  tags: ["python:3.12-slim", "python:3.12-slim-bookworm"],
  conda: { name: "python-3.12", packages: ["python=3.12", "pip"], programs: ["python3"], flags: IN_USR_LOCAL },
  files: ["bin/python", "bin/python3", "bin/python3.12", "bin/pip", "lib"],
  without: [
    "*.a",
    "libpython*",
    "libicu*",
    "libstdc++*",
    "*tcl*",
    "libtk*",
    "tk8*",
    "site-packages/setuptools*",
    "distutils-precedence.pth",
    "site-packages/wheel*",
  ],
  // The official Python takes its libraries from the system, so a copy of /usr/local alone is not enough.
  instructions: ["COPY . /usr/local/", "RUN mv /usr/local/lib/libreadline.so* /usr/lib/ && ldconfig"],
};

export const NODE: StandIn = {
  tags: ["node:20-slim"],
  conda: { name: "node-20", packages: ["nodejs=20"], programs: ["node"], flags: IN_USR_LOCAL },
  files: ["bin/node", "bin/npm", "bin/npx", "lib"],
  without: ["*.a"],
  instructions: ["COPY . /usr/local/"],
};

export const GO: StandIn = {
  tags: ["golang:1.24"],
  conda: { name: "go-1.24", packages: ["go=1.24.13"], programs: ["go"], flags: ALONE },
  files: ["go"],
  without: ["go/test", "go/api", "go/src/cmd", "testdata", "*_test.go", "go/pkg/tool/*/pprof", "go/pkg/tool/*/trace"],
  instructions: ["COPY go /usr/local/go", "ENV PATH=/usr/local/go/bin:$PATH GOTOOLCHAIN=local"],
};

export const RUST: StandIn = {
  tags: ["rust:1.72-slim"],
  conda: {
    name: "rust-1.72",
    packages: ["rust=1.72.1", `rust-std-${ARCHITECTURE}-unknown-linux-gnu=1.72.1`],
    programs: ["cargo", "rustc"],
    flags: ALONE,
  },
  files: ["bin/cargo", "bin/rustc", "lib"],
  without: ["*.a", "analysis", "lib/rustlib/*/bin", "lib/rustlib/*/lib/*.so"],
  // Links take the place of rustup's own.
  instructions: [
    "ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo PATH=/usr/local/cargo/bin:$PATH",
    "COPY . $RUSTUP_HOME/toolchains/only/",
    "RUN mkdir -p $CARGO_HOME/bin && ln -s $RUSTUP_HOME/toolchains/only/bin/* $CARGO_HOME/bin && chmod a+w $CARGO_HOME",
  ],
};

export const JAVA: StandIn = {
  tags: ["eclipse-temurin:17"],
  conda: { name: "java-17", packages: ["openjdk=17"], programs: [], flags: ALONE },
  files: ["lib/jvm"],
  without: ["jmods", "src.zip", "*.jsa"],
  instructions: ["COPY lib/jvm /opt/java/openjdk", "ENV JAVA_HOME=/opt/java/openjdk PATH=/opt/java/openjdk/bin:$PATH"],
};

export const MAVEN: StandIn = {
  tags: ["maven:3"],
  conda: { name: "maven-3.9", packages: ["maven=3.9"], programs: [], flags: ALONE },
  files: ["opt/maven"],
  instructions: ["COPY opt/maven /usr/share/maven"],
};

export const STAND_INS = [PYTHON, NODE, GO, RUST, JAVA, MAVEN];

/** Only for an engine of the tests' own, as it takes the official names. */
export async function makeStandIn(standIn: StandIn): Promise<void> {
  const { tags, conda, files, without = [], instructions } = standIn;
  const key = contentHash([BARE_IMAGE, standIn]);
  const { stdout } = await tryRun(["docker", "image", "inspect", "--format={{.Config.Labels.standIn}}", tags[0]]);
  if (stdout.toString().trim() === key) return;
  const script = `
    folder=$(mktemp -d); trap 'rm -r "$folder"' EXIT
    cat >"$folder/Dockerfile"; printf 'Dockerfile\n.dockerignore' >"$folder/.dockerignore"
    tar -cf - -C "$folder" Dockerfile .dockerignore "$@" | docker build $BUILD_FLAGS -`;
  // Compressing would take longer than all the rest.
  const output = process.env.DOCKER_BUILDKIT === "1" ? ["--output=type=image,compression=uncompressed"] : [];
  const tarFlags = [...without.map((pattern) => `--exclude=${pattern}`), "-C", condaPrefix(conda), ...files];
  await run(["sh", "-ec", script, "sh", ...tarFlags], {
    input: [`FROM ${BARE_IMAGE}`, ...instructions, `LABEL standIn=${key}`].join("\n"),
    env: { BUILD_FLAGS: [...tags.map((tag) => `--tag=${tag}`), ...output].join(" ") },
  });
}
