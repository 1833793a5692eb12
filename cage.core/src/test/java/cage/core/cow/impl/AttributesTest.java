package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.Changes;
import cage.api.folders.UserFolders;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Applying gives nobody a right that the host did not give. */
class AttributesTest extends OverlayFixture {
    private static final String SHOW =
            "getfacl -Rn . | sort; getfattr -Rd . | sort; find . -printf '%p %m %U %G\\n' | sort";

    /** The only user that the overlay's namespace knows. */
    private int me;

    @BeforeEach
    void needsTools() throws Exception {
        assumeTrue(
                new ProcessBuilder("sh", "-c", "command -v setfacl && command -v setfattr")
                                .start()
                                .waitFor()
                        == 0,
                "needs acl and attr");
        me = UserFolders.callerUid();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "for f in *; do echo x >>$f; done",
                "sed -i s/a/b/ *",
                "for f in *; do m=$(stat -c %a $f); rm $f; echo x >$f; chmod $m $f; done"
            })
    void anEditedFileKeepsAllButItsContent(String script) throws Exception {
        onHost(
                "for f in acl plain open ro; do echo a >$f; setfattr -n user.k -v $f $f; done; chmod 600 acl; chmod 666 open;"
                        + " chmod 444 ro; setfacl -m u:" + me + ":rw acl; setfacl -dm u:" + me + ":rwx .; chmod g+s .");
        if (me == 0) {
            onHost("chgrp 4242 .");
        }
        String before = onHost(SHOW);

        Changes changes = inOverlay(script);
        assertThat(changes.list()).hasSize(4);
        changes.apply();

        assertThat(onHost(SHOW)).isEqualTo(before);
    }

    @Test
    void aNewFileGetsWhatItsFolderHandsDown() throws Exception {
        onHost("mkdir acl; setfacl -dm u:" + me + ":rwx,o::- acl; chmod g+s . acl");
        if (me == 0) {
            onHost("chgrp 4242 .");
        }
        String script = "for d in . acl; do mkdir -p $d/n/m; echo x | tee $d/f $d/n/m/f; done";
        describeCopyAfter(script);

        inOverlay(script).apply();

        assertThat(onHost(SHOW)).isEqualTo(sh(dir.resolve("copy"), SHOW));
    }

    @Test
    void permissionsThatTheProgramAddsObeyTheUmask() throws Exception {
        onHost("mkdir d; echo a >a; chmod 600 a; chmod 3700 d");
        String allowed = onHost("mkdir ../probe; stat -c %a ../probe").strip();

        inOverlay("echo x >x; mkdir n; chmod 777 a x n d").apply();

        assertThat(onHost("stat -c %a a x n d").lines()).containsExactly(allowed, allowed, allowed, "3" + allowed);
    }
}
