# A fleet on Kubernetes: kubectl apply -k docker/fleet. It needs the two secrets that docs/deploy.md makes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: telecl
resources:
  - nodes.yaml
  - proxy.yaml
configMapGenerator:
  - name: telecl-proxy
    files:
      - haproxy.cfg
images:
  # Where you have pushed the image of docker/Dockerfile's nvidia target.
  - name: telecl
    newName: registry.example/telecl
    newTag: nvidia
