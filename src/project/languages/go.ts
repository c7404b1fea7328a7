import type { Folder } from "../folder.ts";
import { installer, type Language, type Pin, pinIn, plainVersion } from "../language.ts";
import { isWithin } from "../ranges.ts";

const MAINTAINED = ">=1.21";

const image = (version: string): string => `golang:${version}`;

export const GO: Language = {
  name: "go",
  toolNames: ["go", "golang"],
  managerNames: [],
  markers: ["go.mod", "go.work"],
  lockfiles: ["go.sum"],
  versionFiles: [".go-version"],
  versions: ["1"],
  usableAsBase: MAINTAINED,
  readVersion: (pinned) => (pinned === "latest" ? "1" : plainVersion(pinned)),
  pins: (folder) => ["go.work", "go.mod"].flatMap((file) => minimumIn(folder, file)),
  image,
  part: (version) => ({
    image: image(version),
    program: "go",
    paths: ["/usr/local/go"],
    programFolders: ["/usr/local/go/bin"],
    // For cgo, and so for the race detector.
    systemPackages: ["gcc", "libc6-dev", "make"],
  }),
  needs: (folder) => ({ installers: folder.has("go.sum") ? [installer("go mod download")] : [] }),
};

/** Both lines are minimums, so the latest release of that line will do, and for an old line the latest of all. */
function minimumIn(folder: Folder, file: string): Pin[] {
  const lineOf = (pattern: RegExp): string | undefined => pattern.exec(folder.text(file) ?? "")?.[1];
  const version = lineOf(/^\s*toolchain\s+go(\d+\.\d+)/m) ?? lineOf(/^\s*go\s+(\d+\.\d+)/m);
  return version && isWithin(version, MAINTAINED) ? pinIn(file, "minimum", version) : [];
}
