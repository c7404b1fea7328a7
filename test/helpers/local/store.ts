// The local engine's state is all in files, so that several commands and the test share it.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export interface LogEntry {
  readonly action:
    | "build"
    | "create"
    | "run"
    | "stop processes"
    | "end all"
    | "isolate"
    | "start"
    | "start service"
    | "save"
    | "remove";
  /** Of the container or the image. */
  readonly name: string;
  readonly mark?: string;
  readonly argv?: readonly string[];
  /** Left out for a stream or a file. */
  readonly input?: string;
}

export function appendLog(engineFolder: string, entry: LogEntry): void {
  mkdirSync(engineFolder, { recursive: true });
  appendFileSync(join(engineFolder, "log"), `${JSON.stringify(entry)}\n`);
}

export function readLog(engineFolder: string): LogEntry[] {
  const path = join(engineFolder, "log");
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

export function readRecord<T>(folder: string): T | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, "record.json"), "utf8"));
  } catch {
    return undefined;
  }
}

export function writeRecord<T>(folder: string, record: T): void {
  const path = join(folder, "record.json");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(record));
  renameSync(`${path}.${process.pid}`, path);
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
