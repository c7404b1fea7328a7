import { PatchlabError } from "../../support/errors.ts";
import { tryRun } from "../../support/process.ts";
import { lastLines } from "../../support/text.ts";
import type { EngineKind, Engines } from "../engine.ts";
import { engineKind } from "../kinds.ts";
import { KubernetesEngine } from "./engine.ts";
import { ClusterAddress, SETTINGS_PLACE, Settings } from "./settings.ts";

export function kubernetesKind(builders: Engines): EngineKind {
  return engineKind({
    name: "kubernetes",
    address: ClusterAddress,
    settings: Settings,
    async currentAddress({ settings: { context, namespace, registry, ...podSettings }, runtime }) {
      if (runtime && !podSettings.runtime_class) {
        throw new PatchlabError(`Your configuration asks for the runtime ${runtime}, which a pod cannot name`, {
          hints: [`Set runtime_class to the cluster's class for it, under ${SETTINGS_PLACE}`],
        });
      }
      const current = await currentContext(context);
      return {
        kind: "kubernetes" as const,
        context: current.context,
        namespace: namespace ?? current.namespace,
        registry: registry === undefined ? undefined : { name: registry, builder: await builders.currentAddress() },
        ...podSettings,
      };
    },
    open: (address) => new KubernetesEngine(address, builders),
  });
}

async function currentContext(name: string | undefined): Promise<Pick<ClusterAddress, "context" | "namespace">> {
  const format = '--output=jsonpath={.current-context}{"\\n"}{.contexts[0].context.namespace}';
  const chosen = name ? [`--context=${name}`] : [];
  const { exitCode, stdout, stderr } = await tryRun(["kubectl", ...chosen, "config", "view", "--minify", format]);
  const [context = "", namespace] = stdout.toString().split("\n");
  if (exitCode === 0) return { context, namespace: namespace || "default" };
  if (!name && process.env.KUBERNETES_SERVICE_HOST) return { context: "", namespace: "" };
  throw new PatchlabError(`kubectl has no context to use\n${lastLines(stderr, 2)}`, {
    hints: [`Choose one with kubectl config use-context, or set context under ${SETTINGS_PLACE}`],
  });
}
