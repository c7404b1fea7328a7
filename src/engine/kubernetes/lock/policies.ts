// NetworkPolicies. A pod may do what any one of them allows, so ours locks it only if no other opens it.
import * as v from "valibot";
import type { Parsed } from "../../../support/schemas.ts";
import { Texts } from "../../../support/schemas.ts";
import { belongingName, belongingTo, INSTANCE_LABEL, type Pod, ROLE_LABEL } from "../pod/pod.ts";

const Selector = v.object({
  matchLabels: v.optional(v.record(v.string(), v.string()), {}),
  matchExpressions: v.optional(
    v.array(v.object({ key: v.string(), operator: v.string(), values: v.optional(v.array(v.string()), []) })),
    [],
  ),
});
const Rules = v.optional(v.array(v.unknown()), []);

export const Policy = v.object({
  metadata: v.object({ name: v.string(), annotations: v.optional(v.record(v.string(), v.string()), {}) }),
  spec: v.object({ podSelector: v.optional(Selector, {}), policyTypes: Texts, egress: Rules, ingress: Rules }),
});
export type Policy = Parsed<typeof Policy>;

/** `proving` leaves the way to the witness open. `proven` is `closed` once that has been seen to hold. */
export type LockStage = "proving" | "closed" | "proven";

export const WITNESS_PORT = 9418;
const STAGE_ANNOTATION = "patchlab/stage";

export function lockPolicy(pod: Pod, stage: LockStage): object {
  const toWitness = { to: [{ podSelector: selectorOf(pod, "witness") }], ports: [{ port: WITNESS_PORT }] };
  return policy(
    { ...belongingTo(pod, "lock"), annotations: { [STAGE_ANNOTATION]: stage } },
    {
      podSelector: selectorOf(pod, "sandbox"),
      policyTypes: ["Ingress", "Egress"],
      egress: stage === "proving" ? [toWitness] : undefined,
    },
  );
}

/** Lets the sandbox in, where the namespace refuses all by default. It stays as it is while the lock closes. */
export function witnessPolicy(witness: Pod): object {
  return policy(belongingTo(witness, "entry"), {
    podSelector: selectorOf(witness, "witness"),
    policyTypes: ["Ingress"],
    ingress: [{ from: [{ podSelector: selectorOf(witness, "sandbox") }], ports: [{ port: WITNESS_PORT }] }],
  });
}

export function isProven(policies: readonly Policy[], pod: Pod): boolean {
  const own = policies.find(({ metadata }) => metadata.name === belongingName(pod, "lock"));
  return own?.metadata.annotations[STAGE_ANNOTATION] === "proven" && own.spec.egress.length === 0;
}

/** The names of the other policies that allow the pod some traffic in a direction. */
export function openings(policies: readonly Policy[], pod: Pod, direction: "Ingress" | "Egress"): string[] {
  return policies
    .filter(({ spec }) => spec.policyTypes.includes(direction) && selects(spec.podSelector, pod.metadata.labels))
    .filter(({ spec }) => (direction === "Egress" ? spec.egress : spec.ingress).length > 0)
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== belongingName(pod, "lock"));
}

function selects(selector: Policy["spec"]["podSelector"], labels: Pod["metadata"]["labels"]): boolean {
  const required = Object.entries(selector.matchLabels).map(([key, value]) => ({
    key,
    operator: "In",
    values: [value],
  }));
  return [...required, ...selector.matchExpressions].every(({ key, operator, values }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const isAmong = value !== undefined && values.includes(value);
    const verdicts = { In: isAmong, NotIn: !isAmong, Exists: value !== undefined, DoesNotExist: value === undefined };
    return new Map(Object.entries(verdicts)).get(operator) ?? true;
  });
}

function selectorOf({ metadata }: Pod, role: string): object {
  return { matchLabels: { [INSTANCE_LABEL]: metadata.labels[INSTANCE_LABEL], [ROLE_LABEL]: role } };
}

function policy(metadata: object, spec: object): object {
  return { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata, spec };
}
