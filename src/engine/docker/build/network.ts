// How the steps of an image build reach the network as the host does.

import { CA_VARIABLES } from "../../../support/certificates.ts";
import { REDACTED } from "../../../support/fingerprints.ts";
import type { Environment } from "../../../support/process.ts";
import type { Runner } from "../../../support/runner.ts";
import { exportLines } from "../../../support/runner.ts";
import { proxyVariables, readWebProxy } from "../../../support/web-proxy.ts";

const SYSTEM_STORE = "/etc/ssl/certs/ca-certificates.crt";
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

const SECRET_STEP = `RUN --mount=type=secret,id=proxy,mode=0444 ["sh","-c",". /run/secrets/proxy && exec \\"$@\\"","sh",`;

export interface BuildNetwork {
  readonly flags: readonly string[];
  /** For the `docker` command, which takes the proxy from there: in a flag, its password would show. */
  readonly env: Environment;
  /** Gives a Dockerfile's `RUN` instruction the proxy. */
  connect(instruction: string): string;
  /** Takes the proxy's password out of a step's output. */
  redact(output: string): string;
}

export async function buildNetwork(docker: Runner, env: Environment = process.env): Promise<BuildNetwork> {
  const { urls, exempt } = readWebProxy(env);
  const proxies = Object.values(urls);
  if (proxies.length === 0) return { flags: [], env: {}, connect: (line) => line, redact: (output) => output };

  const onLoopback = proxies.filter(({ hostname }) => LOOPBACK.test(hostname));
  // On a Mac the engine is in a virtual machine, which has a name for the host's loopback.
  const isMac = process.platform === "darwin";
  if (isMac) for (const url of onLoopback) url.hostname = "host.docker.internal";
  const route = onLoopback.length > 0 && !isMac ? ["--network=host"] : [];
  const addresses = Object.entries(urls).map(([scheme, { href }]) => [scheme, href]);
  const variables = proxyVariables(Object.fromEntries(addresses), exempt);
  const redact = (output: string): string =>
    proxies.reduce((rest, { password }) => (password ? rest.replaceAll(password, REDACTED) : rest), output);

  // BuildKit keeps build arguments in its history of builds. The classic builder keeps no proxy's, and has no secrets.
  if (env.DOCKER_BUILDKIT !== "0" && (await docker.succeeds(["buildx", "version"]))) {
    return {
      flags: [...route, "--secret=id=proxy,env=PATCHLAB_PROXY"],
      env: { DOCKER_BUILDKIT: "1", PATCHLAB_PROXY: exportLines(variables) },
      connect: (line) => line.replace(/^RUN \[/, () => SECRET_STEP),
      redact,
    };
  }
  const buildArguments = Object.keys(variables).map((name) => `--build-arg=${name}`);
  return { flags: [...route, ...buildArguments], env: variables, connect: (line) => line, redact };
}

/** For the steps that follow: many programs carry a list of authorities of their own, and must be told of the system's. */
export function trustSystemStore(): string[] {
  return CA_VARIABLES.map((name) => `ARG ${name}=${SYSTEM_STORE}`);
}
