const plugin = (name: string, version: string): string =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** Its plugins are pinned, so that the Maven that downloads them and the one in the sandbox want the same. */
export const MAVEN_PROJECT = {
  "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId><artifactId>sample</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version><scope>test</scope>
    </dependency>
  </dependencies>
  <build><plugins>${plugin("resources", "3.3.1")}${plugin("compiler", "3.13.0")}${plugin("surefire", "3.5.2")}</plugins></build>
</project>`,
  "src/test/java/SampleTest.java": `class SampleTest {
  @org.junit.jupiter.api.Test
  void runs() throws Exception {
    java.nio.file.Files.writeString(java.nio.file.Path.of("ran"), "maven on " + Runtime.version().feature() + "\\n");
  }
}`,
};
