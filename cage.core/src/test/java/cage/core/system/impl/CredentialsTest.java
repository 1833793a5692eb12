package cage.core.system.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CredentialsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "db.password = hunter2",
                "\uFEFFpassword=hunter2\r\n",
                "//registry.example/:_authToken=hunter2",
                "_auth = \"hunter2\"",
                "<password>hunter2</password>",
                "{\"token\": \"hunter2\"}",
                "tcp://cache?auth=hunter2&timeout=2",
                "Server=db;PWD=hunter2;Port=1",
                "run --password=hunter2 -t"
            })
    void aCredentialIsOverwrittenInPlace(String text) {
        assertThat(blanked(text))
                .startsWith(text.substring(0, text.indexOf("hunter2")) + "xxxxxxx")
                .hasSameSizeAs(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdk.http.ntlm.transparentAuth=disabled",
                "System.Web, PublicKeyToken=b03f5f7f11d50a3a\"",
                "use_password = no",
                "ssl_key = /etc/ssl/private/key",
                "pwd=$(pwd)",
                "# password: ask the user for one"
            })
    void aSettingThatOnlyLooksLikeOneStays(String text) {
        assertThat(blanked(text)).isEqualTo(text);
    }

    private static String blanked(String text) {
        return new String(Credentials.blank(text.getBytes(UTF_8)), UTF_8);
    }
}
