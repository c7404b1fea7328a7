import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { COMPILER, type Language, type Pin, pinIn, plainVersion } from "../language.ts";
import { isWithin } from "../ranges.ts";
import { readPyproject } from "./pyproject.ts";
import { pythonInstallers, requirementFiles } from "./python-packages.ts";

const LOCKFILES = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"];
const ON_BOOKWORM = "~3.8.18 || ~3.9.18 || ~3.10.13 || >=3.11.5";

/** Common packages that have no wheels for Linux, with the headers that they need. */
const BUILT_FROM_SOURCE: Readonly<Record<string, readonly string[]>> = {
  psycopg2: ["libpq-dev"],
  "psycopg-c": ["libpq-dev"],
  mysqlclient: ["default-libmysqlclient-dev"],
  "python-ldap": ["libldap2-dev", "libsasl2-dev"],
  pycairo: ["libcairo2-dev"],
  uwsgi: [],
  netifaces: [],
};
const BUILDS_EXTENSION = /\b(ext[-_]modules|cython|pybind11|nanobind|scikit[-_]build|mesonpy|cffi_modules)\b/i;

const Text = v.optional(v.string());
const Pipfile = v.object({ requires: v.optional(v.object({ python_version: Text, python_full_version: Text }), {}) });
const Lockfile = v.object({
  package: v.optional(
    v.array(
      v.object({
        sdist: v.optional(v.unknown()),
        wheels: v.optional(v.unknown()),
        files: v.optional(v.array(v.object({ file: v.optional(v.string(), "") })), []),
      }),
    ),
    [],
  ),
});

export const PYTHON: Language = {
  name: "python",
  toolNames: ["python"],
  managerNames: ["uv", "poetry", "pipenv", "pdm"],
  markers: [
    "pyproject.toml",
    "requirements.txt",
    "setup.py",
    "Pipfile",
    "requirements-dev.txt",
    "manage.py",
    ...LOCKFILES,
  ],
  lockfiles: LOCKFILES,
  // At the root of several services, a `pyproject.toml` often holds only the settings of tools.
  covers: (outer) =>
    [...LOCKFILES, "requirements.txt", "setup.py"].some((file) => outer.has(file)) || !!readPyproject(outer).project,
  versionFiles: [".python-version"],
  versions: ["3.13", "3.14", "3.12", "3.11", "3.10", "3.9", "3.8", "3.7"],
  usableAsBase: ON_BOOKWORM,
  readVersion(pinned) {
    if (pinned === "latest") return "3";
    // uv's forms are `cpython@3.11` and `cpython-3.11.4-macos-aarch64-none`, and pyenv's `3.11.4/envs/name`.
    return plainVersion(pinned.replace(/^c?python[@-]?|-(linux|macos|windows)-.*|\/envs\/.*/gi, ""));
  },
  pins,
  image: (version) => `python:${version}-slim`,
  part: (version) => ({
    // It is compiled on its image's system, and runs on no older one.
    image: `python:${version}-slim${isWithin(version, ON_BOOKWORM) ? "-bookworm" : ""}`,
    program: "python3",
    paths: ["/usr/local"],
    needsLibraries: true,
    systemPackages: ["netbase", "tzdata"],
  }),
  needs: (folder) => ({ installers: pythonInstallers(folder), systemPackages: systemPackages(folder) }),
};

function pins(folder: Folder): Pin[] {
  const { project, tool } = readPyproject(folder);
  const pipenv = folder.parse("Pipfile", "TOML", Pipfile)?.requires;
  const poetry = tool.poetry?.dependencies.python;
  const requiredIn = (file: string, pattern: RegExp): Pin[] =>
    pinIn(file, "range", pattern.exec(folder.text(file) ?? "")?.[1]);
  return [
    ...pinIn("Pipfile", "version", pipenv?.python_full_version ?? pipenv?.python_version),
    ...pinIn(
      "runtime.txt",
      "version",
      folder.lines("runtime.txt").find((line) => line.startsWith("python-")),
    ),
    ...pinIn("pyproject.toml", "range", project?.["requires-python"] ?? poetry),
    ...requiredIn("setup.cfg", /^python_requires\s*=\s*(.+)/m),
    ...requiredIn("setup.py", /^[^#\n]*python_requires\s*=\s*["']([^"']+)/m),
    ...requiredIn("uv.lock", /^requires-python = "(.+)"/m),
  ];
}

function systemPackages(folder: Folder): string[] {
  const textOf = (files: readonly string[]): string => files.flatMap((file) => folder.lines(file)).join("\n");
  const manifests = textOf(["pyproject.toml", "setup.py", "setup.cfg"]);
  const listed = `${manifests}\n${textOf(["Pipfile", ...requirementFiles(folder)])}`;
  const mentions = (name: string): boolean => new RegExp(`(?<![\\w-])${name}(?![\\w-])`, "i").test(listed);
  const built = Object.entries(BUILT_FROM_SOURCE).filter(([name]) => mentions(name));
  const compiles = built.length > 0 || BUILDS_EXTENSION.test(manifests) || locksSourceOnly(folder);
  const libraries = mentions("psycopg") ? ["libpq5"] : [];
  return [...(compiles ? COMPILER : []), ...built.flatMap(([, headers]) => headers), ...libraries];
}

function locksSourceOnly(folder: Folder): boolean {
  const packages = ["uv.lock", "poetry.lock"].flatMap((file) => folder.parse(file, "TOML", Lockfile)?.package ?? []);
  return packages.some(
    ({ sdist, wheels, files }) => (sdist && !wheels) || (files[0] && !files.some(({ file }) => file.endsWith(".whl"))),
  );
}
