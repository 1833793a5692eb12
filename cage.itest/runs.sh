# shellcheck shell=bash
# For the scripts beside it, which make several runs at once on one stage. Each run leaves a log and JUnit XML for each
# of its shards in target/container-reports/RUN.

# Usage: prepare OPTION...    The options go to every ./run.
prepare() {
    local jdk=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}
    stage=$(mktemp -d -t cage-stage.XXXXXX)
    options=(--stage "$stage" "$@") started=()
    trap 'rm -rf "$stage"' EXIT
    while (($#)); do
        [[ $1 != --java ]] || jdk=${2?}
        shift
    done
    ./stage --prime "$jdk" "$stage"
}

# Usage: start RUN SHARDS OPTION...
start() {
    in_shards "$@" &
    started+=($!)
}

# Waits for all that was started, and fails if any of it did.
finish() {
    local pid status=0
    for pid in "${started[@]}"; do
        wait "$pid" || status=1
    done
    return $status
}

in_shards() {
    local name=$1 count=$2 reports=$PWD/target/container-reports/$1 since=$SECONDS shard pids=() status=0
    shift 2
    rm -rf "$reports"
    mkdir -p "$reports"
    for ((shard = 1; shard <= count; shard++)); do
        ./run --reports "$reports" --shard "$shard/$count" "${options[@]}" "$@" >"$reports/$shard.log" 2>&1 &
        pids[shard]=$!
    done
    for shard in "${!pids[@]}"; do
        if ! wait "${pids[shard]}"; then
            grep -Ev ' :: (STARTED|SUCCESSFUL)$' "$reports/$shard.log" || true
            echo "$name: shard $shard/$count FAILED; the log is $reports/$shard.log"
            status=1
        fi
    done
    ((status)) || echo "$name: passed in $((SECONDS - since)) s"
    return $status
}
