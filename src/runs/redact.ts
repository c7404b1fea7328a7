export { printable, redact } from "../sandbox/redact.ts";
