package cage.core.system.impl;

import java.util.ArrayList;
import java.util.List;

/**
 * The lists that decide what is shown, beside the files that are as their package shipped them. Paths start at the
 * host's root, and a {@code *} stands for any part of one name.
 */
final class Choice {
    /** Folders of trusted certificates. Servers keep their own certificates there too, and those name the host. */
    static final String CERTIFICATES = "etc/ssl/certs etc/pki/tls/certs";

    /** What is shown as it is now: what installation generates, and settings that programs must obey. */
    static final String SHOWN = CERTIFICATES
            // Finding programs and libraries.
            + " etc/alternatives etc/ld.so.cache etc/ld.so.conf etc/ld.so.conf.d etc/ld-musl-* etc/shells"
            // The system's kind, time zone and tables.
            + " etc/os-release etc/lsb-release etc/debian_version etc/alpine-release etc/redhat-release"
            + " etc/system-release etc/localtime etc/timezone etc/locale.alias etc/papersize etc/paperspecs"
            + " etc/services etc/protocols etc/mime.types etc/mailcap etc/magic etc/magic.mime etc/inputrc etc/terminfo"
            // Trust and cryptographic policy.
            + " etc/ssl/cert.pem etc/ssl/ca-bundle.pem etc/ssl/openssl.cnf etc/pki/ca-trust etc/pki/java"
            + " etc/pki/tls/cert.pem etc/pki/tls/openssl.cnf etc/pki/tls/openssl.d etc/ca-certificates/extracted"
            + " etc/crypto-policies etc/gnutls/config etc/gcrypt etc/system-fips var/lib/ca-certificates"
            // Runtimes and build tools.
            + " etc/java etc/java*-openjdk etc/java*-oracle etc/maven/m2.conf etc/maven/logging etc/R/Renviron etc/R/Makeconf etc/R/ldpaths"
            + " etc/perl/XML etc/python3/debian_config etc/php/*/cli etc/php/*/mods-available etc/php.ini etc/php.d"
            + " etc/php*/php.ini etc/php*/conf.d etc/mono/certstore etc/octaverc var/lib/vim"
            + " var/lib/ghc"
            // Converters, fonts, dictionaries and catalogs.
            + " etc/ImageMagick* etc/ghostscript etc/libreoffice etc/texmf etc/texlive etc/groff etc/fonts"
            + " etc/matplotlibrc etc/xml etc/sgml etc/dictionaries-common var/lib/ghostscript var/lib/libreoffice"
            + " var/spool/libreoffice var/lib/sgml-base var/lib/xml-core var/lib/dictionaries-common var/lib/aspell"
            + " var/lib/ispell var/cache/dictionaries-common var/cache/postgresql/dicts var/cache/cracklib"
            + " var/lib/emacsen-common var/lib/usbutils var/lib/ieee-data var/cache/fontconfig"
            + " var/cache/man/index.db var/cache/man/*local/index.db";

    /** What is left out of the folders that are shown: stores of keys, and what editors and package managers leave. */
    static final String UNWANTED_NAME = "(?s).*(~|\\.(password|key|p12|pfx|jks|keystore|keytab"
            + "|bak|old|orig|swp|save|dpkg-\\w+|ucf-\\w+|rpm(new|save|orig)|apk-new|pacnew))";

    /** Mounted whole: programs and their compiled data, which are like {@code /usr}, and the processors. */
    static final String BOUND = "var/lib/texmf var/lib/gems var/lib/mecab sys/devices/system/cpu";

    /** What sizes heaps and thread pools. It is copied, since a mount costs every launch. */
    static final String HARDWARE = "sys/devices/system/node/online sys/devices/system/node/possible"
            + " sys/devices/system/node/has_* sys/devices/system/node/node*/cpu*"
            + " sys/devices/system/node/node*/distance"
            + " sys/devices/system/node/node*/meminfo sys/kernel/mm/transparent_hugepage/enabled"
            + " sys/kernel/mm/transparent_hugepage/defrag sys/kernel/mm/transparent_hugepage/hpage_pmd_size"
            + " sys/kernel/cpu_byteorder sys/kernel/address_bits";

    /** Folders in which a package's programs keep each user's passing files. A sandbox gets empty ones of its own. */
    static final String SCRATCH = "var/lib/php/sessions var/lib/php/session";

    /** Files that installation copies into place, each with its original. They are shown while the two are equal. */
    static final String COPIES = "etc/profile=usr/share/base-files/profile";

    /** Left out even as a package shipped it. */
    static final String NEVER =
            // Accounts, and the names of the host and its network.
            "etc/passwd* etc/group* etc/shadow* etc/gshadow* etc/subuid etc/subgid etc/host* etc/machine-* etc/mailname"
                    + " etc/resolv* etc/nsswitch.conf etc/fstab etc/crypttab etc/mtab etc/environment* etc/krb5*"
                    // Where to fetch from and as whom, which a site's own package may set.
                    + " etc/apt etc/yum* etc/dnf etc/zypp etc/apk etc/pip.conf etc/xdg/pip etc/npmrc etc/gitconfig"
                    + " etc/gemrc etc/odbc* etc/netrc etc/ssh etc/ssl/private etc/pki/tls/private etc/opt"
                    // Booting, logging in and running services, of which a sandbox does none.
                    + " etc/init etc/init.d etc/inittab etc/initramfs* etc/rc*.d etc/systemd etc/cron* etc/pam.* etc/security etc/sudo* etc/selinux"
                    + " etc/apparmor* etc/log*.d etc/logcheck etc/sysctl* etc/modprobe.d etc/modules* etc/udev"
                    + " etc/kernel etc/grub* etc/network* etc/Network* etc/dhcp etc/cloud etc/ld.so.preload"
                    + " var/log var/run var/lock var/tmp var/mail var/spool var/www var/backups var/opt";

    /** What changes when a package is installed or removed, and policies that must hold from the next launch on. */
    static final String URGENT = "etc var/lib/dpkg/status var/lib/dpkg/status.d lib/apk/db/installed"
            + " var/lib/rpm/Packages* var/lib/rpm/rpmdb.sqlite usr/lib/sysimage/rpm/Packages.db"
            + " usr/lib/sysimage/rpm/rpmdb.sqlite var/lib/pacman/local etc/alternatives etc/ssl/certs"
            + " var/lib/gems/*/specifications etc/ImageMagick*/policy.xml";

    private Choice() {}

    /** Tells apart the trees that different lists give. */
    static int fingerprint() {
        return List.of(SHOWN, UNWANTED_NAME, BOUND, HARDWARE, SCRATCH, COPIES, NEVER, URGENT)
                .hashCode();
    }

    static List<String> items(String list) {
        return new ArrayList<>(List.of(list.split(" ", 0)));
    }

    /** Returns a regular expression for the paths at and beneath those of a list. */
    static String atOrBeneath(String list) {
        return "(?s)(" + list.replace(".", "\\.").replace("*", "[^/]*").replace(' ', '|') + ")(/.*)?";
    }
}
