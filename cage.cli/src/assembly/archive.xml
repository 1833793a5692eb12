<?xml version="1.0" encoding="UTF-8"?>
<!-- The distribution's folder as a tar file. It is made before cage-prime runs, whose data fits only this host. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <fileSets>
    <fileSet>
      <directory>${distribution}</directory>
      <outputDirectory>.</outputDirectory>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
</assembly>
