# HAProxy, which keeps no state, and the address that clients use.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: telecl-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: telecl-proxy}
  template:
    metadata:
      labels: {app: telecl-proxy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The image stops on SIGUSR1, which lets open streams go on.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        runAsGroup: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:3.0
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: TELECL_NODE_0, value: "telecl-0.nodes.$(NAMESPACE).svc.cluster.local:7841"}
            - {name: TELECL_NODE_1, value: "telecl-1.nodes.$(NAMESPACE).svc.cluster.local:7841"}
            - {name: TELECL_NODE_2, value: "telecl-2.nodes.$(NAMESPACE).svc.cluster.local:7841"}
          ports:
            - {name: https, containerPort: 7841}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
          readinessProbe:
            tcpSocket: {port: https}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
            - {name: tls, mountPath: /etc/telecl/tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: telecl-proxy}
        - name: tls
          secret:
            secretName: telecl-tls
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.crt.key}
---
apiVersion: v1
kind: Service
metadata:
  name: telecl
spec:
  type: LoadBalancer
  selector: {app: telecl-proxy}
  ports:
    - {name: https, port: 7841}
