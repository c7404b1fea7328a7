import { version } from "../package.json";

const argv = process.argv.slice(2);

// Each import waits until it is needed, as `--version`, `context` and `sync` must start at once.
if (argv[0] === "--version") console.log(version);
else {
  const { runCli } = await import("./cli/run.ts");
  process.exitCode = await runCli(argv, async () => {
    const [{ ENGINES }, { BUILT_IN_TOOLS, createToolRegistry }] = await Promise.all([
      import("./engine/registry.ts"),
      import("./adapters/registry.ts"),
    ]);
    return { engines: ENGINES, tools: createToolRegistry(BUILT_IN_TOOLS) };
  });
}
