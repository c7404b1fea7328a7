export const DETACH_KEY = "Ctrl-\\";

/** As a plain byte, in xterm's modifyOtherKeys, and in kitty's protocol, where Caps Lock and Num Lock add to the 5. */
const SPELLINGS = new RegExp(["\\x1c", "\\x1b\\[27;5;92~", "\\x1b\\[92(:\\d*){0,2};(5|69|133|197)(:1)?u"].join("|"));

/** What was typed before the detach key, or nothing when that was not pressed. */
export function beforeDetachKey(keys: string): string | undefined {
  const found = SPELLINGS.exec(keys);
  return found ? keys.slice(0, found.index) : undefined;
}
