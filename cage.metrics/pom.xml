<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>cage</groupId>
    <artifactId>cage-parent</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>cage.metrics</artifactId>
  <description>Meters for Micrometer, and events for the flight recorder.</description>

  <properties>
    <documentation.phase>package</documentation.phase>
  </properties>

  <dependencies>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.core</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.backend.helper</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>cage</groupId>
      <artifactId>cage.profile</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>com.github.siom79.japicmp</groupId>
        <artifactId>japicmp-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
