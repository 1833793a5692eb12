<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>cage</groupId>
    <artifactId>cage-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>cage.itest</artifactId>
  <description>The contract suite, run on Felix against each backend.</description>

  <dependencies>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.api</artifactId>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.backend.helper</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.backend.jnr</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
