package app.boot;

import app.Main;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import org.springframework.boot.Banner;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** The same application under Spring Boot, which binds its registry with no word of cage. */
@EnableAutoConfiguration
public class Application implements CommandLineRunner {
    private final PrometheusMeterRegistry registry;

    Application(PrometheusMeterRegistry registry) {
        this.registry = registry;
    }

    public static void main(String[] args) {
        new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .run(args);
    }

    @Override
    public void run(String... args) throws Exception {
        Main.run(registry);
    }
}
