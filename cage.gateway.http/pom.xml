<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>cage</groupId>
    <artifactId>cage-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>cage.gateway.http</artifactId>
  <description>Secrets, added to a sandbox's HTTPS requests.</description>

  <dependencies>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.gateway</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcprov-jdk18on</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-http</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
