<?xml version="1.0" encoding="UTF-8"?>
<!-- A module's Javadoc jar. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>javadoc</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>

  <fileSets>
    <fileSet>
      <directory>target/reports/apidocs</directory>
      <outputDirectory>.</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
</assembly>
