import { appCommand } from "../command.ts";
import { serveJob } from "../worker/serve.ts";
import { runSessionJob } from "../worker/session-job.ts";

export default appCommand({
  description: "Run a session that outlives its command. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: {},
  run: (_, app) => serveJob(app, runSessionJob),
});
