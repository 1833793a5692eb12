<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>cage</groupId>
    <artifactId>cage-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>cage.bench</artifactId>
  <description>Benchmarks beside bubblewrap.</description>

  <properties>
    <!-- This module is not published. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.api</artifactId>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.metrics</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.backend.helper</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.backend.jnr</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.gateway.http</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
