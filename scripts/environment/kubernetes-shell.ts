// Inside `npm run shell`: runs a command, or a shell, whose kubectl has the `edit` role on a new cluster.
import { startAttached } from "../../src/support/process.ts";
import { Cluster } from "./kubernetes.ts";

await using cluster = await Cluster.start();
const env = {
  KUBECONFIG: await cluster.addNamespace("enforced"),
  PATH: `${cluster.programFolder}:${process.env.PATH}`,
};
const command = process.argv.slice(2);
process.on("SIGINT", () => {});
process.exitCode = await startAttached(command.length > 0 ? command : [process.env.SHELL ?? "sh"], { env }).exited;
