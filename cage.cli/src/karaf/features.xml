<?xml version="1.0" encoding="UTF-8"?>
<features xmlns="http://karaf.apache.org/xmlns/features/v1.6.0" name="cage-${project.version}">
  <feature name="cage" version="${project.version}" description="Sandboxes, with both backends">
    <feature version="${project.version}">cage-helper</feature>
    <feature version="${project.version}">cage-jnr</feature>
  </feature>

  <feature name="cage-core" version="${project.version}" description="The API and what the backends share" hidden="true">
    <feature>scr</feature>
    <bundle>mvn:cage/cage.api/${project.version}</bundle>
    <bundle>mvn:cage/cage.core/${project.version}</bundle>
  </feature>

  <feature name="cage-helper" version="${project.version}" description="Sandboxes through a resident helper">
    <feature version="${project.version}">cage-core</feature>
    <bundle>mvn:cage/cage.backend.helper/${project.version}</bundle>
  </feature>

  <feature name="cage-jnr" version="${project.version}" description="Sandboxes from inside the JVM">
    <feature version="${project.version}">cage-core</feature>
    <bundle>mvn:cage/cage.backend.jnr/${project.version}</bundle>
  </feature>

  <feature name="cage-profile" version="${project.version}" description="Policies from TOML and from configurations">
    <feature version="${project.version}">cage-core</feature>
    <bundle>mvn:cage/cage.profile/${project.version}</bundle>
  </feature>

  <feature name="cage-archive" version="${project.version}" description="Roots from tar files">
    <feature version="${project.version}">cage-core</feature>
    <bundle>mvn:commons-codec/commons-codec/1.19.0</bundle>
    <bundle>mvn:commons-io/commons-io/2.20.0</bundle>
    <bundle>mvn:org.apache.commons/commons-lang3/3.18.0</bundle>
    <bundle>mvn:org.apache.commons/commons-compress/1.28.0</bundle>
    <bundle>mvn:org.tukaani/xz/1.12</bundle>
    <bundle>mvn:com.github.luben/zstd-jni/1.6.0-1</bundle>
    <bundle>mvn:cage/cage.archive/${project.version}</bundle>
  </feature>

  <feature name="cage-image" version="${project.version}" description="Roots from container images">
    <feature version="${project.version}">cage-archive</feature>
    <bundle>mvn:com.google.code.gson/gson/2.15.0</bundle>
    <bundle>mvn:cage/cage.image/${project.version}</bundle>
  </feature>

  <feature name="cage-gateway" version="${project.version}" description="Filtered networks">
    <feature version="${project.version}">cage-core</feature>
    <bundle dependency="true">mvn:io.netty/netty-common/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-buffer/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-resolver/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-transport/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-transport-native-unix-common/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-transport-classes-epoll/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-codec-base/${netty.version}</bundle>
    <bundle dependency="true">mvn:io.netty/netty-codec-dns/${netty.version}</bundle>
    <bundle>mvn:io.netty/netty-transport-native-epoll/${netty.version}/jar/linux-x86_64</bundle>
    <bundle>mvn:io.netty/netty-transport-native-epoll/${netty.version}/jar/linux-aarch_64</bundle>
    <bundle>mvn:cage/cage.gateway/${project.version}</bundle>
  </feature>

  <feature name="cage-gateway-http" version="${project.version}" description="Secrets in a filtered network">
    <feature version="${project.version}">cage-gateway</feature>
    <bundle dependency="true">mvn:org.bouncycastle/bcprov-jdk18on/${bouncy-castle.version}</bundle>
    <bundle>mvn:cage/cage.gateway.http/${project.version}</bundle>
  </feature>

  <feature name="cage-metrics" version="${project.version}" description="Meters, and events for the flight recorder">
    <feature prerequisite="true">wrap</feature>
    <feature version="${project.version}">cage-core</feature>
    <bundle dependency="true">mvn:org.jspecify/jspecify/${jspecify.version}</bundle>
    <bundle dependency="true">mvn:io.micrometer/micrometer-commons/${micrometer.version}</bundle>
    <!-- As it comes it imports com.sun.management, which Karaf does not export but delegates to the JDK. -->
    <bundle dependency="true">wrap:mvn:io.micrometer/micrometer-core/${micrometer.version}$overwrite=merge&amp;Import-Package=io.micrometer.common.*,javax.management.*,javax.net.ssl,javax.sql</bundle>
    <bundle>mvn:cage/cage.metrics/${project.version}</bundle>
  </feature>

  <feature name="cage-shell" version="${project.version}" description="The commands cage:run, cage:ps and their kin">
    <feature version="${project.version}">cage-core</feature>
    <bundle>mvn:info.picocli/picocli/4.7.7</bundle>
    <bundle>mvn:com.google.code.gson/gson/2.15.0</bundle>
    <bundle>mvn:cage/cage.shell/${project.version}</bundle>
  </feature>
</features>
