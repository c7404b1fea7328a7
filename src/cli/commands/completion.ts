import { appCommand, type Command, command } from "../command.ts";
import bash from "../completion/patchlab.bash" with { type: "text" };
import fish from "../completion/patchlab.fish" with { type: "text" };
import zsh from "../completion/patchlab.zsh" with { type: "text" };
import { print } from "../output/log.ts";

const SETUP = {
  bash: `echo 'eval "$(patchlab completion bash)"' >> ~/.bashrc`,
  zsh: `echo 'eval "$(patchlab completion zsh)"' >> ~/.zshrc`,
  fish: "patchlab completion fish > ~/.config/fish/completions/patchlab.fish",
} as const;

function scriptFor(shell: keyof typeof SETUP, script: string): () => Promise<Command> {
  return async () =>
    command({
      description: `Print the completion script for ${shell}`,
      examples: [SETUP[shell]],
      args: {},
      run: async () => print(script),
    });
}

// People save the scripts, so this command's name, input and output must never change.
const suggest = appCommand({
  description: "Print what the last word could become, one a line, with a tab before each description",
  examples: ["patchlab completion suggest -- create --mo"],
  hidden: true,
  args: {},
  takesTrailing: true,
  async run(_args, app, words) {
    const [{ suggest }, root] = await Promise.all([import("../completion/suggest.ts"), import("../root.ts")]);
    for (const { word, description } of await suggest(app, root.default, words)) print(`${word}\t${description}`);
  },
});

export default command({
  description: "Set up tab completion for your shell",
  examples: Object.values(SETUP),
  args: {},
  subCommands: {
    bash: scriptFor("bash", bash),
    zsh: scriptFor("zsh", zsh),
    fish: scriptFor("fish", fish),
    suggest: async () => suggest,
  },
});
