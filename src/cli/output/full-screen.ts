/** Undoes what a full-screen program switches on: mouse and focus reports, paste brackets, key protocols, styles. */
const RESET_MODES = [
  "?1000l",
  "?1002l",
  "?1003l",
  "?1004l",
  "?1006l",
  "?2004l",
  "?2026l",
  "?2031l",
  "<u",
  ">4;0m",
  "0m",
  "?25h",
];
const LEAVE_ALTERNATE_SCREEN = "?1049l";
const SAVE_CURSOR = "\u001b7";

/** Runs a full-screen program, and restores the terminal if it ends badly. */
export async function guardTerminal(program: () => Promise<number>): Promise<number> {
  const stty = (argument: string): string =>
    Bun.spawnSync(["stty", argument], { stdin: "inherit" }).stdout.toString().trim();
  const settings = stty("-g");
  const exitCode = await program();
  stty(settings);
  if (exitCode !== 0) {
    // Leaving the alternate screen restores the saved cursor, also when the program never entered it.
    process.stdout.write(
      SAVE_CURSOR + [LEAVE_ALTERNATE_SCREEN, ...RESET_MODES].map((code) => `\u001b[${code}`).join(""),
    );
  }
  return exitCode;
}
