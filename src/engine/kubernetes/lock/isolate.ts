// A cluster accepts a NetworkPolicy whether or not anything enforces it, and tells nothing. So we try it.

import { PatchlabError } from "../../../support/errors.ts";
import type { Runner } from "../../../support/runner.ts";
import { nameList } from "../../../support/text.ts";
import type { Waiting } from "../../container.ts";
import type { Kubectl } from "../kubectl.ts";
import { inTurn } from "../pod/admit.ts";
import { MAIN, type Pod, ROLE_LABEL, readPod, removePod } from "../pod/pod.ts";
import { lastOutput, untilRunning } from "../pod/start.ts";
import { isProven, lockPolicy, openings, Policy, witnessPolicy } from "./policies.ts";
import { callCommand, witnessManifest, witnessName } from "./witness.ts";

/** For a policy to take effect, or the witness to listen. */
const LONGEST_CHANGE_MS = 12_000;
const SHORTEST_CALL_SECONDS = 2;
/** A call counts as blocked only after this many times what an answered one took, as the node may just be busy. */
const SLOWNESS = 10;
const SILENT_CALLS = 2;
const WITNESS_TRIES = 3;
const POLL_MS = 200;

const WITHOUT_LOCK = "Or run without the lock: --network open";

/** `sandbox` runs programs in the pod. */
export async function isolatePod(kubectl: Kubectl, pod: Pod, sandbox: Runner, waiting: Waiting): Promise<void> {
  const policies = await kubectl.list(Policy, "networkpolicies");
  const [waysOut, waysIn] = [openings(policies, pod, "Egress"), openings(policies, pod, "Ingress")];
  if (waysOut.length > 0) {
    throw new PatchlabError(`The network cannot be locked: the NetworkPolicy ${nameList(waysOut)} lets the pod out`, {
      hints: [`Have it leave out pods with the label ${ROLE_LABEL}, or use a namespace of its own`, WITHOUT_LOCK],
    });
  }
  if (isProven(policies, pod)) return;
  if (waysIn.length > 0)
    waiting.events.warn(`The NetworkPolicy ${nameList(waysIn)} lets others connect to the pod, locked as it is`);

  await using cleanUp = new AsyncDisposableStack();
  const witness = await ensureWitness(kubectl, pod, waiting);
  cleanUp.defer(async () => void (await kubectl.tryDelete("pod", witness, "--wait=false")));
  await waiting.events.step("Proving that the cluster enforces the lock", async () => {
    await prove(kubectl, { pod, sandbox, witness: await untilRunning(kubectl, witness, waiting) }, waiting.signal);
  });
}

/** Returns its name. A pod that was made to be locked has its witness already. */
async function ensureWitness(kubectl: Kubectl, pod: Pod, waiting: Waiting): Promise<string> {
  const name = witnessName(pod);
  if (await readPod(kubectl, name)) return name;
  await removePod(kubectl, name);
  await inTurn(kubectl, waiting, (admit) => admit(witnessManifest(kubectl.address, pod), pod));
  return name;
}

interface Trial {
  readonly pod: Pod;
  readonly sandbox: Runner;
  readonly witness: Pod;
}

/** Between the call that is answered and those that are not, nothing changes but the sandbox's own policy. */
async function prove(kubectl: Kubectl, { pod, sandbox, witness }: Trial, signal?: AbortSignal): Promise<void> {
  let lastCallSeconds = 0;
  const hears = async (word: string, times: number, seconds: number): Promise<boolean> => {
    const deadline = performance.now() + LONGEST_CHANGE_MS;
    for (let inARow = 0; inARow < times; ) {
      const started = performance.now();
      const heard = await sandbox.text(callCommand(witness, seconds), { signal });
      lastCallSeconds = (performance.now() - started) / 1000;
      inARow = heard === word ? inARow + 1 : 0;
      if (inARow > 0) continue;
      if (performance.now() > deadline) return false;
      await Bun.sleep(POLL_MS);
    }
    return true;
  };

  await Promise.all([kubectl.apply(witnessPolicy(witness)), kubectl.apply(lockPolicy(pod, "proving"))]);
  // Twice, since the first call pays for connecting to the pod.
  if (!(await hears("answered", 2, SHORTEST_CALL_SECONDS))) throw await unproven(kubectl, witness);
  const seconds = Math.ceil(Math.max(SHORTEST_CALL_SECONDS, SLOWNESS * lastCallSeconds));
  await kubectl.apply(lockPolicy(pod, "closed"));
  if (!(await hears("silent", SILENT_CALLS, seconds))) {
    throw new PatchlabError("The network cannot be locked: this cluster does not enforce NetworkPolicy", {
      hints: ["Ask for a network plugin that does, such as Calico or Cilium", WITHOUT_LOCK],
    });
  }
  if (!(await isStillServing(kubectl, witness, seconds))) throw await unproven(kubectl, witness);
  await kubectl.apply(lockPolicy(pod, "proven"));
}

/** Silence proves nothing if the witness was down, even for a moment. */
async function isStillServing(kubectl: Kubectl, witness: Pod, seconds: number): Promise<boolean> {
  const args = ["exec", witness.metadata.name, "--", ...callCommand(witness, seconds)];
  // A cut connection gives neither word.
  for (let tries = 0; tries < WITNESS_TRIES; tries++) {
    const heard = (await kubectl.attempt(args)).stdout.toString();
    if (heard) return heard === "answered\n";
  }
  return false;
}

async function unproven(kubectl: Kubectl, witness: Pod): Promise<PatchlabError> {
  const output = await lastOutput(kubectl, witness, MAIN);
  return new PatchlabError(
    `The lock cannot be proved: a second pod, made for that, does not answer\n${output}`.trim(),
    {
      hints: ["The image needs git daemon, and the cluster must let two pods of a namespace connect", WITHOUT_LOCK],
    },
  );
}
