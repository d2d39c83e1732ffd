#!/usr/bin/env bash
# Installs from the release tarball, from a git URL and from the Debian packages, away from the checkout, and runs the
# main job each time. The git test takes what is committed. The packages' test needs root, for systemd in podman.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"
# shellcheck source=tests/support/engine.sh
. "$SOURCE/tests/support/engine.sh"

export MAKEFLAGS=-j$(($(nproc) + 1))

quietly() {
    "$@" >"$WORK/output" 2>&1 || fail "$*: $(tail -n 30 "$WORK/output")"
}

# use_clients PREFIX: the command, the driver and the library each run a job on the server in URL.
use_clients() {
    export TELECL_URL=$URL TELECL_TOKEN=$TOKEN PKG_CONFIG_PATH=$1/lib/pkgconfig
    cp "$SOURCE"/client/examples/saxpy.c{,l} .
    [[ $("$1/bin/telecl" run saxpy.cl --global 4 a=2 x=1,2,3,4 y=10,20,30,40 --out y) == 'y = 12 24 36 48' ]]
    [[ $("$1/bin/telecl" exec -- "$SOURCE/build/tests/icd/job") == 'right on telecl'* ]]
    read -ra flags < <(pkg-config --define-prefix --cflags --libs telecl)
    cc -std=c99 -Wall -Wextra -Wpedantic -Werror saxpy.c "${flags[@]}" -o saxpy
    LD_LIBRARY_PATH=$1/lib ./saxpy
    c++ -Wall -Wextra -Wpedantic -Werror -x c++ - "${flags[@]}" -o version <<<$'#include <telecl.h>\nint main() { return !telecl_version(); }'
}

test_distcheck() {
    quietly make -C "$BUILD" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 TESTS='tests/http/smoke.sh tests/docs/coverage.sh'
}

test_the_tarball_installs_moves_and_uninstalls() {
    quietly make -C "$BUILD" dist
    tar -xf "$BUILD"/telecl-*.tar.gz
    (cd telecl-* && quietly ./configure --prefix="$WORK/prefix" CFLAGS=-O0 && quietly make install)
    mv prefix moved
    BUILD=$WORK/moved/bin start_server
    run_saxpy
    use_clients "$WORK/moved"
    stop_server
    [[ $(objdump -p moved/lib/libtelecl.so | awk '$1 == "SONAME" { print $2 }') == libtelecl.so.0 ]]
    [[ -z $(nm -D --defined-only moved/lib/libtelecl.so | awk '$3 !~ /^(telecl_.*@@)?TELECL_0$/') ]]
    for page in man1/telecl.1:--global man3/libtelecl.3:telecl_launch man8/telecld.8:--listen; do
        MANWIDTH=130 man --warnings -l "moved/share/man/${page%:*}" >page 2>warnings
        [[ $(<page) == *"${page#*:}"* && ! -s warnings ]] || fail "$page: $(<warnings)"
    done
    mv moved prefix
    quietly make -C telecl-*/ uninstall
    [[ -z $(find prefix ! -type d) ]]
}

test_a_clone_builds_the_client_alone() {
    git clone -q "file://$SOURCE" clone
    quietly clone/scripts/build build --disable-server --prefix="$WORK/prefix" CFLAGS=-O0
    quietly make -C clone/build install
    rm -rf clone
    [[ ! -e prefix/bin/telecld && ! -e prefix/libexec ]]
    start_server
    use_clients "$WORK/prefix"
}

inside() {
    podman exec --workdir /files "$machine" "$@"
}

test_the_packages_run_under_systemd() {
    ((EUID == 0)) || skip "it needs root"
    machine=telecl-packages-$$
    DEB_BUILD_OPTIONS=noopt quietly "$SOURCE/scripts/debs"
    mkdir files
    cp "$BUILD"/debs/*.deb "$SOURCE"/client/examples/saxpy.* "$BUILD/tests/icd/job" files
    prepare_podman "$WORK"
    trap '{ podman rm -f -t 0 "$machine"; podman rmi "$machine"; } >/dev/null 2>&1; clean_up' EXIT
    quietly podman build --pull-never --network=host --tag "$machine" --file - files <<FILE
FROM $BASE
COPY . /files
RUN apt-get update && apt-get install -y --no-install-recommends systemd pocl-opencl-icd curl gcc libc6-dev pkg-config /files/*.deb
FILE
    quietly podman run --detach --name "$machine" --network=none --systemd=always --cap-add=SYS_ADMIN "$machine" /lib/systemd/systemd
    eventually inside test -s /var/lib/telecl/connection
    [[ $(inside systemctl show --value -p User telecld) == telecl ]]
    inside systemd-analyze security --threshold=25 telecld >/dev/null
    inside sh -ec 'telecl login </var/lib/telecl/connection
        telecl run saxpy.cl --global 4 a=2 x=1,2,3,4 y=10,20,30,40 --out y | grep "12 24 36 48"
        export TELECL_URL=127.0.0.1 TELECL_TOKEN=$(cat /var/lib/telecl/admin-token)
        curl -sSf -H "Authorization: Bearer $TELECL_TOKEN" -d @saxpy.json 127.0.0.1:7841/v1/run | grep "12, 24, 36, 48"
        cc saxpy.c $(pkg-config --cflags --libs telecl) && ./a.out
        ./job | grep "right on telecl"
        systemctl stop telecld
        journalctl -u telecld | grep " stopped"'
}

"$SOURCE/scripts/packages" build run test debian
"$SOURCE/scripts/build" && make -s -C "$BUILD" tests/icd/job >/dev/null || exit
run_tests "$@"
