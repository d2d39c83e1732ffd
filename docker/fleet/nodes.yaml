# One telecld for each GPU.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: telecl
spec:
  serviceName: nodes
  # haproxy.cfg lists as many.
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: telecl-node}
  template:
    metadata:
      labels: {app: telecl-node}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than TELECLD_DRAIN_TIMEOUT.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 7841
        runAsGroup: 7841
        fsGroup: 7841
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: telecld
          image: telecl
          env:
            - name: TELECLD_NODE
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: TELECL_TOKEN
              valueFrom:
                secretKeyRef: {name: telecl-admin, key: token}
            - {name: TELECLD_TOKEN_FILE, value: /var/lib/telecl-tokens/tokens.json}
            - {name: TELECLD_TLS_CERT, value: /etc/telecl/tls/tls.crt}
            - {name: TELECLD_TLS_KEY, value: /etc/telecl/tls/tls.key}
            - {name: TELECLD_DRAIN_TIMEOUT, value: "300"}
            - {name: TELECLD_LOG_FORMAT, value: json}
          ports:
            - {name: https, containerPort: 7841}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {nvidia.com/gpu: 1}
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 2
            failureThreshold: 45
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/telecl}
            - {name: tokens, mountPath: /var/lib/telecl-tokens}
            - {name: tls, mountPath: /etc/telecl/tls, readOnly: true}
      volumes:
        - name: tokens
          persistentVolumeClaim: {claimName: telecl-tokens}
        - name: tls
          secret: {secretName: telecl-tls}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
# The token file that the nodes share. Its storage must support flock.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: telecl-tokens
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
# A name for each node, which a draining one keeps.
apiVersion: v1
kind: Service
metadata:
  name: nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: telecl-node}
  ports:
    - {name: https, port: 7841}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: telecl
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: telecl-node}
