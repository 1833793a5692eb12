package cage.core.system.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class PlacesTest {
    private static final String COVER = "40 20 8:1 /srv/a /etc/hosts rw - ext4 /dev/sda1 rw\n";

    @Test
    void onlyWhatIsMountedBeneathAFolderTellsTwoViewsApart() {
        assertThat(hash(COVER)).isNotEqualTo(hash("")).isNotEqualTo(hash(COVER.replace("/srv/a", "/srv/b")));
        assertThat(hash(COVER.replace("40 20", "77 55") + "78 55 0:9 / /etcetera rw - tmpfs none rw\n"))
                .isEqualTo(hash(COVER));
    }

    private static long hash(String mountinfo) {
        return Places.hashOfMountsBeneath(Path.of("/etc"), mountinfo);
    }
}
