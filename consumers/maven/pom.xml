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
</project>
