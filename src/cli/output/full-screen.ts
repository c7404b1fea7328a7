/** Undoes what a full-screen program switches on: mouse and focus reports, paste brackets, key protocols, styles. */
const RESET_MODES = [
  "?1l",
  "?1000l",
  "?1002l",
  "?1003l",
  "?1004l",
  "?1006l",
  "?1016l",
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

/** Shows something on the full screen, and restores the terminal however that ends. */
export async function guardTerminal<T>(show: () => Promise<T>): Promise<T> {
  try {
    return await show();
  } finally {
    // Leaving the alternate screen restores the saved cursor, also when the program never entered it.
    const codes = [LEAVE_ALTERNATE_SCREEN, ...RESET_MODES].map((code) => `\u001b[${code}`);
    process.stdout.write(SAVE_CURSOR + codes.join(""));
  }
}
