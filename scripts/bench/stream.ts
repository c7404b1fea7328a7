// How much later each chunk of a model's reply arrives in a locked sandbox with a cap than on the host.

import { join } from "node:path";
import { scriptedConfig, startScriptedModel } from "../scripted-model.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import type { Row } from "./measure.ts";
import { duration } from "./measure.ts";

const CHUNKS = 2000;
const CHUNK_EVERY_MS = 5;

/** For Bun. Each chunk says when it was sent, and a container has the host's clock. */
const CLIENT = `
const body = JSON.stringify({ model: "main", stream: true, messages: [{ role: "user", content: "timed" }] });
const config = await Bun.file(process.env.HOME + "/.config/opencode/opencode.json").json();
const reply = await fetch(config.provider.scripted.options.baseURL + "/chat/completions", { method: "POST", body });
const delays = [];
for await (const chunk of reply.body) {
  const now = performance.timeOrigin + performance.now();
  for (const [, sent] of Buffer.from(chunk).toString().matchAll(/at (\\d+\\.\\d+)/g)) delays.push(now - sent);
}
delays.sort((a, b) => a - b);
console.log(delays[Math.floor(delays.length * 0.99)]);`;

export async function* streaming(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  using model = startScriptedModel(({ prompt }) => (prompt === "timed" ? timedStream() : { text: "Done" }));
  await Bun.write(join(user.home, ".config/opencode/opencode.json"), JSON.stringify(scriptedConfig(model.url)));
  const [script, report] = [join(user.home, "client.js"), join(user.home, "report.json")];
  await Bun.write(script, CLIENT);

  const check = "BUN_BE_BUN=1 opencode ~/context/client.js";
  const flags = ["--network=locked", "--max-tokens=1M", "--context", script, "--verify", check, "--report", report];
  await user.run(...user.createCommand("-p", "Hello", ...flags));
  const ours = Number((await Bun.file(report).json()).attempts[0].check.output);
  const direct = Number(await user.run(process.execPath, script));
  yield {
    work: "Delay of a stream's chunks, locked and metered, 99th percentile",
    measured: `${duration(ours / 1000)} against ${duration(direct / 1000)} on the host`,
    score: { value: ours - direct, unit: "ms more", target: { must: 5, aim: 1 } },
  };
}

function timedStream(): Response {
  let left = CHUNKS;
  const stream = new ReadableStream({
    async pull(output) {
      await Bun.sleep(CHUNK_EVERY_MS);
      const content = `at ${(performance.timeOrigin + performance.now()).toFixed(3)}`;
      output.enqueue(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
      if (--left === 0) output.close();
    },
  });
  return new Response(stream, { headers: { "content-type": "text/event-stream" } });
}
