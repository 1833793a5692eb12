/** Sandbox roots from tar files. */
@SuppressWarnings("module") // the friend is compiled later
module cage.archive {
    requires cage.api;
    requires com.github.luben.zstd_jni;
    requires org.apache.commons.compress;
    requires org.tukaani.xz;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;
    requires static osgi.annotation;

    exports cage.archive.cache to
            cage.image;
    exports cage.archive.layers to
            cage.image;

    provides cage.api.RootCache with
            cage.archive.impl.ArchiveRoots;
}
