const NAMES = [
  /package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.yarnrc(\.yml)?|\.npmrc/,
  /bun\.lockb?|bunfig\.toml/,
  /pyproject\.toml|setup\.(py|cfg)|Pipfile|(uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer)\.lock/,
  /([^/]*[-_])?(requirements|constraints)[^/]*(\/[^/]*)?\.txt/,
  /go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|Gemfile|composer\.json/,
  /pom\.xml|(gradle|gradle-wrapper|maven-wrapper)\.properties|[^/]*\.versions\.toml/,
  /[^/]*\.(gemspec|gradle(\.kts)?|patch|tgz|whl)/,
];

/** The files whose change means that dependencies must be installed again. */
export const DEPENDENCY_FILE = new RegExp(`(^|/)(${NAMES.map(({ source }) => source).join("|")})$`);
