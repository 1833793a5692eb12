package cage.core.plan.impl;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.spi.Extensions;
import java.lang.reflect.Proxy;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ImageRootTest {
    @Test
    void anImageNamesTheModuleThatIsMissing() {
        SandboxPolicy policy = SandboxPolicy.builder().image("oci:/layout:one").build();
        Extensions none = (Extensions) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Extensions.class},
                (self, method, arguments) -> Optional.empty());

        assertThatThrownBy(() -> Root.of(policy, none))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("the image oci:/layout:one")
                .hasMessageEndingWith("install the module cage.image");
    }
}
