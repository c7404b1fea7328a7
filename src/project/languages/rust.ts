import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { COMPILER, installer, type Language, type Pin, pinIn, plainVersion } from "../language.ts";

const ToolchainFile = v.object({ toolchain: v.object({ channel: v.optional(v.string()) }) });

/** A channel such as `nightly` has no image. The image's rustup fetches it during set-up. */
const image = (version: string): string => `rust:${plainVersion(version) ?? "1"}-slim`;

export const RUST: Language = {
  name: "rust",
  toolNames: ["rust"],
  managerNames: [],
  markers: ["Cargo.toml"],
  lockfiles: ["Cargo.lock"],
  versionFiles: [],
  versions: ["1"],
  usableAsBase: ">=1.72",
  readVersion: (pinned) => (pinned === "latest" || pinned === "stable" ? "1" : readChannel(pinned)),
  pins: (folder) => ["rust-toolchain", "rust-toolchain.toml"].flatMap((file) => channelIn(folder, file)),
  image,
  part: (version) => ({
    image: image(version),
    program: "cargo",
    paths: ["/usr/local/rustup", "/usr/local/cargo"],
    // The image lets every user write there, but a copy of a folder has the builder's own mode.
    writableFolders: ["/usr/local/rustup", "/usr/local/cargo"],
    programFolders: ["/usr/local/cargo/bin"],
    environment: { RUSTUP_HOME: "/usr/local/rustup", CARGO_HOME: "/usr/local/cargo" },
    systemPackages: ["gcc", "libc6-dev"],
  }),
  needs: (folder) => ({
    installers: [installer(folder.has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch")],
    systemPackages: systemPackages(folder),
  }),
};

function readChannel(pinned: string): string | undefined {
  return plainVersion(pinned) ?? /^(beta|nightly)(-\d{4}-\d\d-\d\d)?$/.exec(pinned)?.[0];
}

/** The older file may hold the channel alone. */
function channelIn(folder: Folder, file: string): Pin[] {
  const [first] = folder.lines(file);
  const isToml = file.endsWith(".toml") || first?.startsWith("[");
  return pinIn(file, "version", isToml ? folder.parse(file, "TOML", ToolchainFile)?.toolchain.channel : first);
}

/** The image has a C compiler, and nothing else that build scripts call. */
function systemPackages(folder: Folder): string[] {
  const locked = folder.text("Cargo.lock") ?? "";
  const uses = (crate: string): boolean => locked.includes(`name = "${crate}"`);
  return [
    ...(["pkg-config", "cmake", "cxx"].some(uses) ? COMPILER : []),
    ...(uses("openssl-sys") ? ["libssl-dev"] : []),
    ...(uses("cmake") ? ["cmake"] : []),
    ...(uses("bindgen") ? ["libclang-dev"] : []),
  ];
}
