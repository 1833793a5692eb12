/** Sandbox roots from OCI images and registries. */
module cage.image {
    requires cage.api;
    requires cage.archive;
    requires com.google.gson;
    requires java.net.http;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;

    provides cage.api.ImageStore with
            cage.image.impl.ImagePuller;
}
