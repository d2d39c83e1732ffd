#!/usr/bin/env bash
# Builds the images, and runs the smoke tests against a container that is locked down as compose.yaml does it.
# It uses Docker if an engine answers, and podman otherwise.
# shellcheck source=tests/support/server.sh
. "$(dirname "$0")/../support/server.sh"
# shellcheck source=tests/support/engine.sh
. "$SOURCE/tests/support/engine.sh"
set -euo pipefail
cd "$SOURCE"

name=telecl-test-$$
BASE=debian:bookworm-slim
work=$(mktemp -d)
build_options=()
run_options=(--read-only --cap-drop=all --security-opt=no-new-privileges --volume "$name:/var/lib/telecl")

engine() {
    "$ENGINE" "$@"
}

finish() {
    local status=$?
    ((status == 0)) || engine logs --tail 20 "$name" || true
    { engine rm -f "$name"; engine volume rm "$name"; engine rmi "$name" "$name:nvidia"; } >/dev/null 2>&1 || true
    rm -rf "$work"
}

use_podman() {
    ENGINE=podman
    prepare_podman "$work"
    build_options=(--pull-never --network=host --format docker)
    # Docker's seccomp profile is stricter than podman's.
    (cd "$work" && apt-get download -qq golang-github-docker-docker-dev 2>/dev/null && dpkg -x golang-*.deb docker)
    run_options+=(--security-opt "seccomp=$(find "$work/docker" -path '*profiles/seccomp/default.json')")
}

build() {
    engine build "${build_options[@]}" --build-arg "BASE=$BASE" --file docker/Dockerfile "$@" . >"$work/build.log" 2>&1 ||
        fail "the image does not build: $(tail -n 40 "$work/build.log")"
}

start_container() {
    engine run --detach --name "$name" --network=host --env TELECLD_LISTEN=127.0.0.1:0 "${run_options[@]}" "$name" >/dev/null
    eventually is_listening
    TELECL_TEST_URL=$(engine logs "$name" 2>/dev/null | sed -n 's/^listening on //p')
    TELECL_TEST_TOKEN=$(engine exec "$name" cat /var/lib/telecl/admin-token)
    export TELECL_TEST_URL TELECL_TEST_TOKEN
}

is_listening() {
    [[ $(engine logs "$name") == *'listening on'* ]]
}

cache_count() {
    curl -sSf --noproxy '*' -H "Authorization: Bearer $TELECL_TEST_TOKEN" "$TELECL_TEST_URL/v1/cache" | jq .count
}

scripts/packages run test
if docker info >/dev/null 2>&1; then
    ENGINE=docker
else
    use_podman
fi
trap finish EXIT
build --tag "$name"
build --tag "$name:nvidia" --target nvidia
# With no GPU, it must not fall back to another device.
[[ $(engine run --rm --network=none "${run_options[@]}" "$name:nvidia" 2>&1) == *'and no device'* ]] || fail "the NVIDIA image starts without a GPU"

start_container
[[ $(engine exec "$name" id -u) != 0 ]] || fail "the container runs as root"
health_check=$(engine image inspect "$name" | jq -r '.[0] | (.Config.Healthcheck // .Healthcheck).Test[1]')
engine exec --env "TELECLD_LISTEN=${TELECL_TEST_URL#http://}" "$name" sh -c "$health_check" >/dev/null
engine exec "$name" telecl doctor --server "$TELECL_TEST_URL" >/dev/null
tests/http/smoke.sh

cached=$(cache_count)
engine stop "$name" >/dev/null
engine rm "$name" >/dev/null
start_container
((cached > 0 && $(cache_count) == cached)) || fail "the volume did not keep the cache's $cached entries"
echo "container: the smoke tests passed under $ENGINE, and the cache outlived the container"
