import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { commandLine, type Language, type Needs, type Pin, pinIn } from "../language.ts";
import { isWithin } from "../ranges.ts";
import { managedVersion } from "../version-managers.ts";

const GRADLE_BUILDS = ["build.gradle", "build.gradle.kts"];
const GRADLE_SETTINGS = ["settings.gradle", "settings.gradle.kts"];
const JAVA_HOME = "/opt/java/openjdk";

/** Surefire fetches its runner only once it has found tests, so it gets their classes and a method that none has. */
const MAVEN_WITHOUT_TESTS = [
  "-Dtest=*Test#none,Test*#none,*Tests#none",
  "-Dsurefire.failIfNoSpecifiedTests=false",
  "-DfailIfNoTests=false",
  "-Dmaven.test.failure.ignore",
];
/** Each test task fetches its class path, and is then skipped. */
const GRADLE_WITHOUT_TESTS =
  "allprojects { tasks.withType(Test).configureEach { onlyIf { it.classpath.files; false } } }";

const Pom = v.object({
  project: v.fallback(v.object({ properties: v.record(v.string(), v.unknown()) }), { properties: {} }),
});

const image = (version: string): string => `eclipse-temurin:${version}`;

export const JAVA: Language = {
  name: "java",
  toolNames: ["java"],
  managerNames: ["maven", "gradle"],
  markers: ["pom.xml", ...GRADLE_BUILDS, ...GRADLE_SETTINGS],
  lockfiles: [],
  versionFiles: [".java-version"],
  versions: ["21", "25", "17", "11", "8"],
  usableAsBase: "8 || 11 || 17 || >=21",
  readVersion(pinned) {
    if (pinned === "latest" || pinned === "lts") return "25";
    // As in `21.0.2-tem`, `temurin-21.0.2+13`, `openjdk64-17.0.1` and `1.8`. Temurin stands in for every maker.
    const major = /(?:^|-)(?:1\.)?(\d+)/.exec(pinned)?.[1];
    return major && isWithin(major, "8 || 11 || >=16") ? major : undefined;
  },
  pins: (folder) => [...mavenPins(folder), ...gradlePins(folder)],
  image,
  part: (version) => ({
    image: image(version),
    program: "javac",
    paths: [JAVA_HOME],
    programFolders: [`${JAVA_HOME}/bin`],
    environment: { JAVA_HOME },
  }),
  needs: (folder) => (folder.has("pom.xml") ? mavenNeeds(folder) : gradleNeeds(folder)),
};

function mavenPins(folder: Folder): Pin[] {
  const properties = folder.parse("pom.xml", "XML", Pom)?.project.properties ?? {};
  const names = ["maven.compiler.release", "java.version", "maven.compiler.target", "maven.compiler.source"];
  const level = names.map((name) => String(properties[name]).trim()).find((text) => /^[\d.]+$/.test(text));
  return levelPin("pom.xml", level);
}

function gradlePins(folder: Folder): Pin[] {
  const inBuilds = GRADLE_BUILDS.flatMap((file) => {
    const text = folder.text(file)?.replace(/^\s*\/\/.*/gm, "") ?? "";
    const toolchain = /(?:JavaLanguageVersion\.of|jvmToolchain)\(["']?(\d+)/.exec(text)?.[1];
    const level = /sourceCompatibility\s*=?\s*(?:JavaVersion\.VERSION_|["'])?(\d[\d._]*)/.exec(text)?.[1];
    return toolchain ? pinIn(file, "version", toolchain) : levelPin(file, level);
  });
  // An old Gradle cannot run on a new Java.
  const file = "gradle/wrapper/gradle-wrapper.properties";
  const gradle = wrappedVersion(folder, file);
  const newest = gradle && isWithin(gradle, "<8.5") ? (isWithin(gradle, "<7.3") ? "<=11" : "<=17") : undefined;
  return [...inBuilds.filter(({ kind }) => !newest || kind === "version"), ...pinIn(file, "range", newest)];
}

/** The Java that builds for a language level. Today's plugins need a newer one than the oldest levels. */
function levelPin(file: string, level: string | undefined): Pin[] {
  if (!level) return [];
  const major = Number.parseInt(level.replace(/^1[._]/, ""), 10);
  const version = major < 7 ? 8 : major < 17 && major !== 11 ? 17 : major;
  return pinIn(file, "minimum", String(version));
}

function mavenNeeds(folder: Folder): Needs {
  const version = managedVersion(folder, "maven") ?? wrappedVersion(folder, ".mvn/wrapper/maven-wrapper.properties");
  const maven = folder.has("mvnw") ? ["sh", "./mvnw"] : ["mvn"];
  const command = commandLine(...maven, "--batch-mode", "--quiet", "--fail-at-end", "test", ...MAVEN_WITHOUT_TESTS);
  const home = "/usr/share/maven";
  return {
    installers: [{ title: `${maven.at(-1)} test, running no test`, command }],
    parts: [{ image: `maven:${version ?? "3"}`, program: "mvn", paths: [home], programFolders: [`${home}/bin`] }],
  };
}

function gradleNeeds(folder: Folder): Needs {
  const gradle = folder.has("gradlew") ? ["sh", "./gradlew"] : ["gradle"];
  const command = [
    `echo ${commandLine(GRADLE_WITHOUT_TESTS)} >~/.patchlab/no-tests.gradle`,
    `${commandLine(...gradle)} --no-daemon --quiet --continue --init-script ~/.patchlab/no-tests.gradle test`,
  ].join("\n");
  const installers = [{ title: `${gradle.at(-1)} test, running no test`, command }];
  if (folder.has("gradlew")) return { installers };
  const image = `gradle:${managedVersion(folder, "gradle") ?? "8"}`;
  return {
    installers,
    parts: [{ image, program: "gradle", paths: ["/opt/gradle"], programFolders: ["/opt/gradle/bin"] }],
  };
}

function wrappedVersion(folder: Folder, file: string): string | undefined {
  return /^distributionUrl.*-(\d+\.\d+)[.\d]*-(?:bin|all)\./m.exec(folder.text(file) ?? "")?.[1];
}
