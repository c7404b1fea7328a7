// Serves the downloaded packages as npm's, Python's, Go's and Maven's registries do, and one crate of our own.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGES } from "./downloads.ts";

const FOLDERS = { npm: "npm", wheels: "pypi", go: "go/cache/download", maven: "maven" };

/** The registries are at `/npm`, `/simple`, `/go`, `/maven` and `/cargo`. */
export async function serveRegistries(hostname: string): Promise<Bun.Server<undefined>> {
  const crate = await makeCrate();
  const entry = { name: "answer", vers: "1.0.0", deps: [], features: {}, cksum: Bun.SHA256.hash(crate, "hex") };
  return Bun.serve({
    hostname,
    port: 0,
    routes: {
      "/simple/:name/": ({ params }) => wheelPage(params.name),
      "/cargo/config.json": ({ url }) => Response.json({ dl: new URL("/crates", url) }),
      "/cargo/an/sw/answer": () => Response.json(entry),
      "/crates/answer/1.0.0/download": () => new Response(crate),
    },
    fetch({ url }) {
      const { origin, pathname } = new URL(url);
      const [, kind, rest = ""] = /^\/(\w+)\/(.*)/.exec(pathname.replace(/%2f/gi, "/")) ?? [];
      if (kind === "npm" && !rest.endsWith(".tgz")) return npmPackage(rest, origin);
      const folder = Object.entries(FOLDERS).find(([name]) => name === kind)?.[1];
      const path =
        folder && !rest.includes("..") && join(PACKAGES, folder, kind === "npm" ? rest.replace(/.*\//, "") : rest);
      return path && existsSync(path) ? new Response(Bun.file(path)) : notFound();
    },
  });
}

function npmPackage(name: string, origin: string): Response {
  const stem = name.replace("@", "").replace("/", "-");
  const path = join(PACKAGES, "npm", stem, "package.json");
  if (!existsSync(path)) return notFound();
  const manifest = JSON.parse(readFileSync(path, "utf8"));
  const { version } = manifest;
  const file = `${stem}-${version}.tgz`;
  const shasum = Bun.SHA1.hash(readFileSync(join(PACKAGES, "npm", file)), "hex");
  const dist = { tarball: `${origin}/npm/${name}/-/${file}`, shasum };
  return Response.json({ name, "dist-tags": { latest: version }, versions: { [version]: { ...manifest, dist } } });
}

function wheelPage(name: string): Response {
  const isOfProject = (file: string): boolean => file.split("-")[0]?.toLowerCase().replace(/[._]/g, "-") === name;
  const links = readdirSync(join(PACKAGES, "pypi"))
    .filter(isOfProject)
    .map((file) => {
      const hash = Bun.SHA256.hash(readFileSync(join(PACKAGES, "pypi", file)), "hex");
      return `<a href="/wheels/${file}#sha256=${hash}">${file}</a>`;
    });
  if (links.length === 0) return notFound();
  return new Response(`<!DOCTYPE html>${links.join("")}`, { headers: { "content-type": "text/html" } });
}

function makeCrate(): Promise<Uint8Array<ArrayBuffer>> {
  const files = {
    "answer-1.0.0/Cargo.toml": '[package]\nname = "answer"\nversion = "1.0.0"',
    "answer-1.0.0/src/lib.rs": "pub const ANSWER: u8 = 42;",
  };
  return new Bun.Archive(files, { compress: "gzip" }).bytes();
}

function notFound(): Response {
  return new Response("Not found", { status: 404 });
}
