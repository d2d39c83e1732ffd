# shellcheck shell=bash
# Podman, for tests. It needs neither systemd nor a registry: the base image is bootstrapped from the machine's own
# package sources.

# prepare_podman FOLDER: sets BASE, the base image's name.
prepare_podman() {
    "$SOURCE/scripts/packages" container
    export CONTAINERS_CONF=$1/containers.conf
    cat >"$CONTAINERS_CONF" <<CONF
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
CONF
    BASE=localhost/telecl-base:bookworm
    if ! podman image exists "$BASE"; then
        local sources=()
        [[ ! -f /etc/apt/sources.list.d/debian.sources ]] || sources=(/etc/apt/sources.list.d/debian.sources)
        mmdebstrap --quiet --variant=minbase bookworm "$1/base.tar" "${sources[@]}"
        podman import --quiet "$1/base.tar" "$BASE" >/dev/null
    fi
}
