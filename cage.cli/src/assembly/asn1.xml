<?xml version="1.0" encoding="UTF-8"?>
<!-- What bin/cage has in the place of Bouncy Castle's jar, which is large and signed, and so slow to open. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>asn1</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>

  <dependencySets>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
      <includes>
        <include>org.bouncycastle:bcprov-jdk18on</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>META-INF/LICENSE.md</include>
          <include>org/bouncycastle/asn1/*</include>
          <include>org/bouncycastle/asn1/x500/**</include>
          <include>org/bouncycastle/asn1/x509/*</include>
          <include>org/bouncycastle/**/asn1/**/*ObjectIdentifiers.class</include>
          <include>org/bouncycastle/crypto/Digest.class</include>
          <include>org/bouncycastle/util/*</include>
          <include>org/bouncycastle/util/encoders/*</include>
          <include>org/bouncycastle/util/io/*</include>
        </includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
