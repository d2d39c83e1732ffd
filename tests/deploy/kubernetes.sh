#!/usr/bin/env bash
# Applies docker/fleet to a real API server, under the "restricted" pod security standard. No pod runs: there is no node.
# It takes Kubernetes and etcd from the PATH, or else from conda-forge with micromamba.
# shellcheck source=tests/support/server.sh
. "$(dirname "$0")/../support/server.sh"

if ! command -v kube-apiserver >/dev/null; then
    tools=$SOURCE/build-kubernetes
    [[ -d $tools ]] || micromamba create -qy -p "$tools" -c conda-forge kubernetes-server kubernetes-client etcd || exit
    PATH=$tools/bin:$PATH
fi

kube() {
    kubectl --kubeconfig "$WORK/kubeconfig" --cache-dir "$WORK/cache" --namespace telecl "$@"
}

start_cluster() {
    local store peer port
    store=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
    openssl genrsa -out accounts.key 2048 2>/dev/null
    echo "$TOKEN,admin,admin,system:masters" >users.csv
    background etcd --data-dir etcd --listen-client-urls "$store" --advertise-client-urls "$store" --listen-peer-urls "$peer" \
        --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" >log.etcd 2>&1
    background kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
        --endpoint-reconciler-type none --cert-dir certificates --token-auth-file users.csv --service-account-issuer https://localhost \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key >log.api 2>&1
    kube config set-cluster test --server "https://127.0.0.1:$port" --insecure-skip-tls-verify
    kube config set-credentials test --token "$TOKEN"
    kube config set-context test --cluster test --user test
    kube config use-context test
    eventually kube get --raw /readyz
    background kube-controller-manager --kubeconfig kubeconfig --secure-port 0 --leader-elect=false \
        --controllers serviceaccount,statefulset,deployment,replicaset >log.controllers 2>&1
}

has_pods() {
    [[ $(kube get pods -o json | jq -r '[.items[].metadata.name | sub("proxy-.*"; "proxy")] | join(" ")') == "$1" ]]
}

test_the_manifests_are_accepted_and_make_their_pods() {
    start_cluster
    kube create namespace telecl
    kube label namespace telecl pod-security.kubernetes.io/{enforce,warn}=restricted
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=telecl -out tls.crt -keyout tls.key 2>/dev/null
    kube create secret tls telecl-tls --cert tls.crt --key tls.key
    kube create secret generic telecl-admin --from-literal token=secret
    kube apply --validate=strict --warnings-as-errors -k "$SOURCE/docker/fleet"
    eventually has_pods 'telecl-0 telecl-1 telecl-2 telecl-proxy telecl-proxy'

    # The server leaves references and variables unchecked until a pod starts.
    kube get pods -o json >pods.json
    jq -r '.. | objects | (.secretKeyRef.name // .secret.secretName // empty | "secret/" + .),
        (.configMap.name // empty | "configmap/" + .), (.claimName // empty | "pvc/" + .)' pods.json | sort -u >references
    while read -r reference; do
        kube get "$reference"
    done <references
    jq -r '.. | .name? // empty | select(startswith("TELECLD_"))[8:] | ascii_downcase | gsub("_"; "-")' pods.json | sort -u >options
    while read -r option; do
        grep -q "{\"$option\"," "$SOURCE/server/daemon/options.c" || fail "telecld has no --$option"
    done <options
    [[ $(kube get pod telecl-0 -o json | jq -r '.spec.containers[0].resources.limits["nvidia.com/gpu"]') == 1 ]]

    ! kube kustomize "$SOURCE/docker/fleet" | sed 's/periodSeconds/period/' | kube apply --dry-run=server -f - ||
        fail "the server takes a misspelt field"
}

run_tests "$@"
