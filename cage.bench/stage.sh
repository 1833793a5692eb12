# shellcheck shell=bash
# For the scripts beside it. Another user may be unable to read the checkout, and a build may change it meanwhile, so they work
# on a copy of what Maven has built.

module=$(dirname "$(readlink -f "$0")")
jdk=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}

fail() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# Root runs everything as an ordinary user and as itself.
users=("$EUID")
((EUID != 0)) || users=(12345 0)

# A command that java_as puts before the JVM.
tracer=()

# If this is set, the JVM has a network namespace with this address beside loopback's, whoever runs the script.
address=''

make_stage() {
    local jars=("$module"/target/cage.bench-*[0-9].jar) distribution=$module/../cage.cli/target/cage
    [[ -e ${jars[0]} && -d $distribution ]] || fail "nothing is built yet: run mvn package -DskipTests"
    command -v bwrap >/dev/null || fail "bwrap was not found: install bubblewrap"
    command -v ip >/dev/null || fail "ip was not found: install iproute2"
    umask 022
    stage=$(mktemp -d -t cage-bench.XXXXXX)
    trap 'rm -rf "$stage"' EXIT
    cp "${jars[0]}" "$stage/bench.jar"
    cp -R "$distribution" "$stage/cage"
    rm -rf "$stage/cage/lib/cli/primed"
    chmod -R a+rX "$stage"
    class_path="$stage/bench.jar:$stage/cage/lib/*"
}

# Usage: java_as UID ARGUMENT...    The JVM's home and temporary folder is $stage/UID.
java_as() {
    ((EUID == 0 || $1 == EUID)) || fail "only root can run as another user"
    local user=$1 home=$stage/$1 wrappers=()
    shift
    mkdir -p "$home"
    local configure=(sh -ec "ip link set lo up; ${address:+ip address add $address dev lo;} exec \"\$@\"" sh)
    if ((EUID == 0)); then
        # Names belong to a network namespace, so in a new one the user's other sandboxes are not listed.
        wrappers=(unshare --net "${configure[@]}")
        if ((user != 0)); then
            chown "$user:$user" "$home"
            wrappers+=(setpriv --reuid="$user" --regid="$user" --clear-groups)
        fi
    elif [[ -n $address ]]; then
        wrappers=(unshare --user --map-current-user --keep-caps --net "${configure[@]}")
        wrappers+=(setpriv --inh-caps=-all --ambient-caps=-all)
    fi
    # The limit marks all that descends from the JVM: see Relatives.java.
    "${wrappers[@]}" prlimit --locks=$((1000000 + $$)) \
        env --ignore-environment --chdir="$home" HOME="$home" LANG=C.UTF-8 JAVA_HOME="$jdk" \
        PATH=/usr/local/bin:/usr/bin:/bin "${tracer[@]}" "$jdk/bin/java" -cp "$class_path" \
        -Duser.home="$home" -Djava.io.tmpdir="$home" -Dslf4j.internal.verbosity=ERROR "$@"
}

# Sets mode, backends, users and isolation for soak and faults.
# shellcheck disable=SC2034 # They read them.
read_test_options() {
    local chosen=''
    mode=full backends=helper,jnr isolation=namespaces
    while (($#)); do
        case $1 in
        --short) mode=short users=("${users[0]}") ;;
        --backend) backends=${2?} && shift ;;
        --user) chosen=${2?} && shift ;;
        --isolation) isolation=${2?} && shift ;;
        *) fail "the options are --short, --backend helper|jnr, --user UID and --isolation namespaces|landlock" ;;
        esac
        shift
    done
    [[ -z $chosen ]] || users=("$chosen")
    [[ $isolation == namespaces || $isolation == landlock ]] || fail "unknown isolation $isolation"
}

# Usage: test_as UID ARGUMENT...    As java_as, under the chosen isolation.
test_as() {
    local options=()
    # With a place of its own for the private folders, those of the user's other sandboxes are not taken for residue.
    [[ $isolation != landlock ]] || options=(-Dcage.isolation=landlock -Dcage.system.dir="$stage/$1")
    java_as "$1" "${options[@]}" "${@:2}"
}
