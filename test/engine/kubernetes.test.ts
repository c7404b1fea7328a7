// What the engine decides from the cluster's answers and from the settings. test/e2e/kubernetes.test.ts runs it.

import { expect, test } from "bun:test";
import * as v from "valibot";
import type { LockStage } from "../../src/engine/kubernetes/lock/policies.ts";
import { isProven, lockPolicy, openings, Policy } from "../../src/engine/kubernetes/lock/policies.ts";
import { fitsWithin } from "../../src/engine/kubernetes/pod/admit.ts";
import { sandboxManifest } from "../../src/engine/kubernetes/pod/manifest.ts";
import { podLabels } from "../../src/engine/kubernetes/pod/parts.ts";
import { Pod } from "../../src/engine/kubernetes/pod/pod.ts";
import { Settings } from "../../src/engine/kubernetes/settings.ts";
import { ENGINES } from "../../src/engine/registry.ts";
import { Events } from "../../src/support/events.ts";

const pod = v.parse(Pod, {
  metadata: { name: "patchlab-1", uid: "u", labels: podLabels("owner", "sandbox", "abc") },
  spec: { containers: [{ name: "sandbox", image: "i", resources: { requests: { memory: "2Gi" } } }] },
  status: { phase: "Running" },
});
const allowing = (podSelector: object, more = {}) =>
  v.parse(Policy, {
    metadata: { name: "other" },
    spec: { podSelector, policyTypes: ["Egress"], egress: [{}], ...more },
  });
const expression = (operator: string, key: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

test.each([
  [{}, true],
  [{ matchLabels: { "patchlab/role": "sandbox" } }, true],
  [{ matchLabels: { "patchlab/role": "sandbox", app: "web" } }, false],
  [expression("In", "patchlab/role", "witness", "sandbox"), true],
  [expression("NotIn", "patchlab/role", "sandbox"), false],
  [expression("NotIn", "app", "web"), true],
  [expression("Exists", "constructor"), false],
  [expression("DoesNotExist", "patchlab/role"), false],
  [expression("NotYetInvented", "app"), true],
])("another policy with the selector %j opens the lock: %p", (selector, opens) => {
  expect(openings([allowing(selector)], pod, "Egress")).toEqual(opens ? ["other"] : []);
});

test("a policy that only denies, or is about the other direction, opens nothing", () => {
  const policies = [allowing({}, { egress: [] }), allowing({}, { policyTypes: ["Ingress"], ingress: [{}] })];
  expect(openings(policies, pod, "Egress")).toEqual([]);
  expect(openings(policies, pod, "Ingress")).toEqual(["other"]);
});

test("a lock counts only once it is proven, and only for the pod that it was proven on", () => {
  const at = (stage: LockStage) => [v.parse(Policy, lockPolicy(pod, stage))];
  expect([at("proving"), at("closed"), at("proven")].map((policies) => isProven(policies, pod))).toEqual([
    false,
    false,
    true,
  ]);
  expect(openings(at("proving"), pod, "Egress")).toEqual([]);
  const rebuilt = { ...pod, metadata: { ...pod.metadata, labels: podLabels("owner", "sandbox", "new") } };
  expect(isProven(at("proven"), rebuilt)).toBe(false);
});

test.each([
  ["pods=1", "pods=1", true],
  ["pods=1", "pods=0", false],
  ["limits.cpu=1500m,limits.memory=2Gi", "limits.cpu=2,limits.memory=2048Mi", true],
  ["limits.cpu=1500m,limits.memory=2Gi", "limits.cpu=2,limits.memory=2G", false],
  ["requests.cpu=2", "requests.cpu=1900m", false],
])("%s can ever fit a quota of %s: %p", (requested, limited, fits) => {
  expect(fitsWithin(requested, limited)).toBe(fits);
});

test("a witness does not wait for the room that its own sandbox holds", () => {
  expect(fitsWithin("pods=1", "pods=1", pod)).toBe(false);
  expect(fitsWithin("limits.memory=64Mi", "limits.memory=2Gi", pod)).toBe(false);
  expect(fitsWithin("count/pods=1,limits.memory=64Mi", "count/pods=2,limits.memory=3Gi", pod)).toBe(true);
});

test("the settings and the limits reach the pod, and the repository's variables do not reach our programs", () => {
  const settings = v.parse(Settings, {
    runtime_class: "gvisor",
    node_selector: { pool: "agents" },
    tolerations: [{ key: "agents", operator: "Exists" }],
    image_pull_secrets: ["pull"],
  });
  const address = { ...settings, kind: "kubernetes", context: "", namespace: "", registry: undefined } as const;
  const image = {
    reference: "r",
    user: "u",
    home: "/h",
    userId: 7,
    groupId: 8,
    hasHomeFiles: false,
    architecture: "arm64",
  };
  const limits = { memory: 1.5 * 1024 ** 3, cpus: 0.5, pids: 0, blkioWeight: 0 };
  const options = { image: "r", limits, environment: { LD_PRELOAD: "/h/theirs.so" } };
  const { spec } = sandboxManifest(address as never, { name: "p", owner: "o", image, options }) as { spec };
  const amounts = { memory: "1536Mi", cpu: "500m" };
  expect(spec).toMatchObject({
    automountServiceAccountToken: false,
    runtimeClassName: "gvisor",
    nodeSelector: { pool: "agents", "kubernetes.io/arch": "arm64" },
    tolerations: [{ key: "agents" }, { tolerationSeconds: 60 }, { tolerationSeconds: 60 }],
    imagePullSecrets: [{ name: "pull" }],
    containers: [{ resources: { requests: amounts, limits: amounts } }],
  });
  expect(JSON.stringify(spec)).not.toContain("LD_PRELOAD");
});

test("a runtime that the user asks for is not dropped in silence", async () => {
  const choice = { name: "kubernetes", runtime: "runsc", blocks: { kubernetes: {} } };
  await expect(ENGINES.currentAddress(choice)).rejects.toThrow("the runtime runsc, which a pod cannot name");
});

test("without a registry, what only a build could do is refused before any pod is made", async () => {
  const { images } = ENGINES.open({ kind: "kubernetes", context: "none", namespace: "none" });
  const recipe = { title: "Mine", contentKey: "", user: "u", home: "/h", async *installations() {} };
  const ensure = (more: object) =>
    images.ensure(
      { base: "b", systemPackages: [], certificates: [], recipe, ...more },
      { events: new Events(() => {}) },
    );
  expect(await ensure({})).toBe("b");
  await expect(ensure({ recipe: { ...recipe, needsRoot: true } })).rejects.toThrow("Mine is installed as root");
  await expect(ensure({ baseRecipe: { file: "devcontainer.json" } })).rejects.toThrow("asks for an image to be built");
});
