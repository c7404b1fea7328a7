import * as v from "valibot";
import { parseJson } from "../support/json.ts";
import type { Container } from "./docker/container.ts";
import { HOST_NAME } from "./docker/container.ts";

const Description = v.object({
  NetworkSettings: v.object({ Networks: v.nullish(v.record(v.string(), v.unknown()), {}) }),
});

// Only built-ins, because this runs as root in a container that the agent has had.
const REPOINT_SCRIPT = `others=$(while IFS= read -r line; do
  case $line in *"$1"*) ;; *) printf '%s\\n' "$line" ;; esac
done </etc/hosts)
printf '%s\\n127.0.0.1\\t%s\\n' "$others" "$1" >/etc/hosts`;

/** Leaves a container nothing but its own loopback, for good. */
export async function cutNetwork({ engine, name }: Container): Promise<void> {
  const json = (await engine.inspect("container", name)) ?? "";
  const { NetworkSettings } = parseJson(Description, json, "Docker's description of the container");
  const networks = Object.keys(NetworkSettings.Networks);
  if (networks.includes("none")) return;
  for (const network of networks) await engine.text(["network", "disconnect", network, name]);
  // A container with no network at all gets the default one back when it restarts.
  await engine.text(["network", "connect", "none", name]);
}

/** Until the container restarts, the host's name means the container's own loopback, where the tunnel listens. */
export async function pointHostNameAtLoopback({ engine, name }: Container): Promise<void> {
  await engine.text(["exec", "--user=0", name, "/bin/sh", "-c", REPOINT_SCRIPT, "sh", HOST_NAME]);
}
