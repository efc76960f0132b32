<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>example</groupId>
  <artifactId>consumer</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jcuhash</groupId>
      <artifactId>jcuhash-jcudpp</artifactId>
      <version>0.1.0</version>
    </dependency>
    <!-- Only for programs that do not have JCuda. -->
    <dependency>
      <groupId>org.jcuhash</groupId>
      <artifactId>jcuhash-runtime</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <!-- With -Pshaded, one jar in which JCuHash lies in a package of the program's own. -->
  <profiles>
    <profile>
      <id>shaded</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <version>3.6.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>shade</goal>
                </goals>
                <configuration>
                  <minimizeJar>true</minimizeJar>
                  <relocations>
                    <relocation>
                      <pattern>jcuhash</pattern>
                      <shadedPattern>example.shaded.jcuhash</shadedPattern>
                    </relocation>
                    <relocation>
                      <pattern>jcuda</pattern>
                      <shadedPattern>example.shaded.jcuda</shadedPattern>
                    </relocation>
                  </relocations>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
