// What images take on disk. On the containerd store, `image inspect` counts only the compressed copy of each layer.
import type { DockerCommand } from "./command.ts";

/** The image that another is built on, with its size by `image inspect`. */
export interface ImageBelow {
  readonly name: string;
  readonly bytes: number;
}

const UNITS = ["B", "kB", "MB", "GB", "TB"];
/** `docker images` prints three digits. */
const ROUNDING = 1.01;

/** The sizes that `docker images` lists, by each image's id and by its name. */
export async function listedSizes(docker: DockerCommand): Promise<Map<string, number>> {
  const lines = await docker.lines(["images", "--no-trunc", "--format={{.Size}}|{{.ID}}|{{.Repository}}:{{.Tag}}"]);
  return new Map(
    lines.map((line) => line.split("|")).flatMap(([size = "", ...keys]) => keys.map((key) => [key, parseSize(size)])),
  );
}

/** The bytes that an image adds to the one below it. */
export function addedBytes(
  sizes: ReadonlyMap<string, number>,
  image: { readonly Id: string; readonly Size: number },
  below: ImageBelow,
): number {
  const inspected = Math.max(0, image.Size - below.bytes);
  const listed = sizes.get(image.Id) ?? 0;
  if (listed <= image.Size * ROUNDING) return inspected;
  const listedBelow = sizes.get(below.name) ?? sizes.get(`${below.name}:latest`);
  // The image below has lost its name, so take both to compress alike.
  if (listedBelow === undefined) return Math.round((inspected * listed) / image.Size);
  return Math.max(inspected, listed - listedBelow);
}

/** Reads a size as Docker prints it, such as `1.2GB`. */
export function parseSize(text: string): number {
  const [, number = "0", unit = "B"] = /^([\d.]+)\s*([kMGT]?B)/.exec(text) ?? [];
  return Math.round(Number(number) * 1000 ** UNITS.indexOf(unit));
}
