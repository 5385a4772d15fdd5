# Two dashboards and two runners on a state store of your own. Replace both images with the one that you built, and make
# the Secret `tailrace` first, as in docs/deployment.md.
apiVersion: v1
kind: Service
metadata:
  name: tailrace
spec:
  selector: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: web }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tailrace-web
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: web }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: web }
    spec:
      # They would arrive as TAILRACE_PORT and the like.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: web
          image: registry.example.com/tailrace:0.1.0
          args: [web]
          envFrom:
            - secretRef: { name: tailrace }
          ports:
            - { name: http, containerPort: 3000 }
          readinessProbe:
            httpGet: { path: /api/health, port: http }
            timeoutSeconds: 5
          # Not /api/health, which also fails while the state store is down.
          livenessProbe:
            tcpSocket: { port: http }
            initialDelaySeconds: 10
          resources:
            requests: { cpu: 100m, memory: 384Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/tailrace }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
# Nothing connects to a runner, but a StatefulSet has to name a headless Service, from which its pods get their DNS names.
apiVersion: v1
kind: Service
metadata:
  name: tailrace-runner
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: runner }
---
# A StatefulSet, because a DuckDB destination lies in its runner's data folder.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tailrace-runner
spec:
  replicas: 2
  serviceName: tailrace-runner
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: runner }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: runner }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: tailrace, app.kubernetes.io/component: runner }
      containers:
        - name: runner
          image: registry.example.com/tailrace:0.1.0
          args: [runner]
          envFrom:
            - secretRef: { name: tailrace }
          # Each pipeline is a process, and one runner may have them all.
          resources:
            requests: { cpu: 500m, memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/tailrace }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
