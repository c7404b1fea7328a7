// Which channel leads to which pod, and how long a broken one is worth mending.

import type { ChannelTarget } from "./channel/channel.ts";
import { Channel } from "./channel/channel.ts";
import type { Kubectl } from "./kubectl.ts";
import { CHANNELS_FOLDER } from "./pod/manifest.ts";
import { isRunning, MAIN, readPod } from "./pod/pod.ts";

/** For a program that is running. It goes on meanwhile, until it has printed more than the pod keeps for us. */
const LONGEST_OUTAGE_MS = 15 * 60_000;
/** Long enough for the cluster to give up on a lost node, and say that the pod is gone. */
const LONGEST_FIRST_CONNECTION_MS = 150_000;
/** The API server cannot reach the node. Any other first failure, such as a missing right, would only repeat. */
const NODE_IS_AWAY = /^$|dial|no agent available|timed? ?out|connection (refused|reset)|\bEOF\b/i;

/** One for each pod, however many handles this process has on it. */
const open = new Map<string, Channel>();

export function channelTo(kubectl: Kubectl, name: string): Channel {
  const key = keyOf(kubectl, name);
  const channel = open.get(key) ?? new Channel(targetOf(kubectl, name), () => open.delete(key));
  open.set(key, channel);
  return channel;
}

export function closeChannelTo(kubectl: Kubectl, name: string, reason: string): void {
  open.get(keyOf(kubectl, name))?.close(reason);
}

function targetOf(kubectl: Kubectl, name: string): ChannelTarget {
  return {
    folder: CHANNELS_FOLDER,
    commandFor: (argv) => kubectl.command(["exec", "--stdin", name, `--container=${MAIN}`, "--", ...argv]),
    async whyGiveUp({ messages, hasEverConnected, waitedMs }) {
      // A cluster that does not answer says nothing about the pod.
      const pod = await readPod(kubectl, name).catch((error) => {
        if (!hasEverConnected) throw error;
        return "unknown" as const;
      });
      if (!pod) return `The pod ${name} is gone`;
      if (pod !== "unknown" && !isRunning(pod)) return `The container of the pod ${name} has stopped`;
      const patienceMs = NODE_IS_AWAY.test(messages) ? LONGEST_FIRST_CONNECTION_MS : 0;
      const hasTime = waitedMs < (hasEverConnected ? LONGEST_OUTAGE_MS : patienceMs);
      return hasTime ? undefined : `The pod ${name} cannot be reached\n${messages}`;
    },
  };
}

function keyOf(kubectl: Kubectl, name: string): string {
  return JSON.stringify(kubectl.command([name]));
}
