#!/bin/sh
# Usage, from a module's folder: cc.sh DIR NAME
#
# Compiles src/main/c and its folders without a C library into target/classes/DIR/ARCH/NAME: for this machine, and for
# the other processor when its cross compiler is on PATH. A NAME that ends in .so is a shared library. Any other is a
# static program, which also gets the run-time support in cage.core/src/main/c/sys.
set -eu

dir=$1
name=$2
core=../cage.core/src/main/c

set --
for source in src/main/c/*.c src/main/c/*/*.c; do
    case $source in
    src/main/c/sys/*) ;;
    *) [ ! -e "$source" ] || set -- "$@" "$source" ;;
    esac
done

case $name in
*.so) set -- -shared -fPIC -Wl,-z,defs "$@" ;;
*) set -- -static -no-pie -fno-pie "$@" "$core"/sys/*.c ;;
esac

# Folders count too: removing a file changes the time of its folder.
up_to_date() {
    [ -e "$1" ] && [ -z "$(find "$0" src/main/c "$core" -newer "$1")" ]
}

compilers=''
for arch in x86_64 aarch64; do
    if [ "$arch" = "$(uname -m)" ]; then
        cc=gcc
    else
        cc=$(command -v "$arch-linux-gnu-gcc") || continue
    fi
    output=target/classes/$dir/$arch/$name
    up_to_date "$output" && continue
    mkdir -p "${output%/*}"
    "$cc" -std=gnu11 -O2 -pipe -Wall -Wextra -Werror -iquote "$core" \
        -nostdlib -ffreestanding -fno-stack-protector -fno-asynchronous-unwind-tables -fno-ident \
        -ffunction-sections -fdata-sections -s -Wl,--gc-sections,--build-id=none,-z,noexecstack \
        -o "$output" "$@" &
    compilers="$compilers $!"
done

status=0
for compiler in $compilers; do
    wait "$compiler" || status=1
done
exit $status
