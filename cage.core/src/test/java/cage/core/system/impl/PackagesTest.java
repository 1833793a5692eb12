package cage.core.system.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each database has a program in /usr and one setting, whose content is "shipped" and a newline. */
class PackagesTest {
    @TempDir
    Path root;

    @Test
    void ofApk() throws Exception {
        onHost("""
                mkdir -p lib/apk/db; sum=Q1$(echo shipped | openssl sha1 -binary | base64)
                printf '%s\\n' P:tool F:etc/tool R:a.conf a:0:0:644 Z:$sum F:usr/bin R:tool Z:$sum '' >lib/apk/db/installed
                """);

        assertKnowsTheSetting();
    }

    @Test
    void ofPacman() throws Exception {
        onHost("""
                mkdir -p var/lib/pacman/local/tool-1-1; sum=$(echo shipped | md5sum | cut -c -32)
                printf '%%FILES%%\\netc/\\netc/tool/\\netc/tool/a.conf\\nusr/bin/tool\\n\\n%%BACKUP%%\\netc/tool/a.conf\\t%s\\n\\n' $sum \\
                    >var/lib/pacman/local/tool-1-1/files
                """);

        assertKnowsTheSetting();
    }

    @Test
    void ofADistrolessImage() throws Exception {
        onHost("""
                mkdir -p var/lib/dpkg/status.d; sum=$(echo shipped | md5sum | cut -c -32)
                printf '%s  %s\\n' $sum etc/tool/a.conf $sum usr/bin/tool >var/lib/dpkg/status.d/tool.md5sums
                """);

        assertKnowsTheSetting();
    }

    @Test
    void ofRpm() throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/rpmbuild")), "rpm is not installed");
        onHost("""
                printf '%s\\n' 'Name: tool' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'BuildArch: noarch' \\
                    %description d %install 'mkdir -p %buildroot/etc/tool %buildroot/usr/bin; cd %buildroot' \\
                    'echo shipped | tee usr/bin/tool >etc/tool/a.conf' %files /etc/tool /usr/bin/tool >tool.spec
                export HOME=$PWD; rpmbuild -bb tool.spec
                rpm --dbpath "$PWD/var/lib/rpm" --justdb --nodeps -i rpmbuild/RPMS/*/*.rpm
                mkdir -p usr/bin; ln -s /usr/bin/rpm usr/bin
                """);

        assertKnowsTheSetting();
    }

    private void assertKnowsTheSetting() throws Exception {
        Map<String, String> digests = Packages.digests(root);

        assertThat(digests).containsOnlyKeys("etc/tool/a.conf");
        assertThat(Packages.matches("shipped\n".getBytes(UTF_8), digests.get("etc/tool/a.conf")))
                .isTrue();
        assertThat(Packages.matches("edited\n".getBytes(UTF_8), digests.get("etc/tool/a.conf")))
                .isFalse();
    }

    private void onHost(String script) throws Exception {
        Process process = new ProcessBuilder("sh", "-ec", script)
                .directory(root.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
