import { join } from "node:path";
import * as v from "valibot";
import type { Container } from "../../../src/engine/container.ts";
import type { ContainerSummary, Engine, EngineAddress, Engines, SaveImageRequest } from "../../../src/engine/engine.ts";
import type { Images } from "../../../src/engine/images.ts";
import { createEngines, engineKind } from "../../../src/engine/kinds.ts";
import type { Capacity } from "../../../src/engine/limits.ts";
import { stateFolder } from "../../../src/support/paths.ts";
import { copyFiles, LocalContainer } from "./container.ts";
import { imageFolder, type LocalImage, localImages } from "./images.ts";
import { appendLog, type LogEntry, namesIn, readLog, readRecord, writeRecord } from "./store.ts";

/** An engine's address is its folder. */
export const LOCAL_ENGINES: Engines = createEngines([
  localKind("local", "LOCAL_ENGINE"),
  localKind("other", "OTHER_ENGINE"),
]);

function localKind(name: string, variable: string) {
  return engineKind({
    name,
    address: v.object({ host: v.pipe(v.string(), v.startsWith("/")) }),
    async currentAddress() {
      const host = process.env[variable];
      if (!host) throw new Error(`${variable} must name a folder`);
      return { host };
    },
    open: ({ host }) => new LocalEngine(host),
  });
}

export class LocalEngine implements Engine {
  readonly address: EngineAddress;
  readonly images: Images;

  constructor(readonly folder: string) {
    this.address = { host: folder };
    this.images = localImages(folder, (name) => this.containers().some(({ record }) => record?.image === name));
  }

  async describe(): Promise<string> {
    return "The local engine";
  }

  async capacity(): Promise<Capacity> {
    return { memory: 4 * 1024 ** 3, cpus: 2, enforces: { memory: true, cpus: true, pids: true, blkioWeight: true } };
  }

  container(name: string): LocalContainer {
    return new LocalContainer(this.folder, name);
  }

  /** Of every state folder. */
  containers(): LocalContainer[] {
    const all = namesIn(join(this.folder, "containers")).map((name) => this.container(name));
    return all.filter(({ record }) => record);
  }

  async listContainers(): Promise<ContainerSummary[]> {
    return this.containers().flatMap(({ name, record }) =>
      record?.stateFolder === stateFolder() ? [{ name, isRunning: record.isRunning }] : [],
    );
  }

  async saveAsImage(container: Container, { name, title, options, finish }: SaveImageRequest): Promise<number> {
    const below = readRecord<LocalImage>(imageFolder(this.folder, options.image));
    if (!below) throw new Error(`No such image: ${options.image}`);
    await finish();
    appendLog(this.folder, { action: "save", name: container.name });
    const folder = imageFolder(this.folder, name);
    copyFiles(this.container(container.name).files, join(folder, "files"));
    const own = { name, kind: "warm", title, builtOn: below.name, createdAt: new Date().toISOString() };
    writeRecord<LocalImage>(folder, { ...below, ...own, stateFolder: stateFolder() });
    return 0;
  }

  /** All that has been asked of it, in order. */
  log(): LogEntry[] {
    return readLog(this.folder);
  }
}
