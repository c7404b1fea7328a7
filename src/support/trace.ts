// What `--verbose` shows. It is for debugging and concerns the whole process, so it is not one of the events.
import { channel } from "node:diagnostics_channel";

export const traceChannel = channel("patchlab");

export function trace(message: string): void {
  traceChannel.publish(message);
}
