import { runDetachedBatch } from "../batch/job.ts";
import { appCommand } from "../command.ts";
import { serveJob } from "../worker/serve.ts";
import { runSessionJob } from "../worker/session-job.ts";

export default appCommand({
  description: "Run a session or a batch that outlives its command. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: {},
  run: (_, app) =>
    serveJob(app, (worker, job) => (job.kind === "batch" ? runDetachedBatch(worker, job) : runSessionJob(worker, job))),
});
