# One run on the Dask Kubernetes operator, which starts the cluster and removes it afterwards.
# Build deploy/docker/Dockerfile, push it where your nodes can pull it, and set the image and URLs.
#
#   kubectl create secret generic daskgrn-s3 --from-env-file=s3.env
#   kubectl apply -f deploy/kubernetes/job.yaml
#
# s3.env sets AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, except on AWS, FSSPEC_S3_ENDPOINT_URL.

# Whoever reaches a Dask scheduler can run code on it. Only the run's own pods and the operator may.
# This takes effect only where the cluster's network plugin enforces policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: daskgrn
spec:
  podSelector:
    matchLabels: {dask.org/cluster-name: daskgrn}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {dask.org/cluster-name: daskgrn}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
          podSelector:
            matchLabels: {app.kubernetes.io/name: dask-kubernetes-operator}
---
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: daskgrn
spec:
  job:
    spec:
      restartPolicy: OnFailure  # the same command resumes
      automountServiceAccountToken: false
      containers:
        - name: infer
          image: &image daskgrn:local
          args:
            - daskgrn
            - infer
            - s3://my-bucket/atlas.h5ad
            - --output=s3://my-bucket/atlas.zarr
            - --scheduler=$(DASK_SCHEDULER_ADDRESS)
          envFrom: &keys
            - secretRef: {name: daskgrn-s3}
          resources:
            limits: {cpu: "2", memory: 8Gi}
          securityContext: &unprivileged
            runAsNonRoot: true
            allowPrivilegeEscalation: false
  cluster:
    spec:
      worker:
        replicas: 8
        spec:
          automountServiceAccountToken: false
          containers:
            - name: worker
              image: *image
              args:
                [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "4", --memory-limit, 8GiB,
                 --no-dashboard, --dashboard-address, "127.0.0.1:0"]
              envFrom: *keys
              resources:
                limits: {cpu: "4", memory: 8Gi}
              securityContext: *unprivileged
      scheduler:
        spec:
          automountServiceAccountToken: false
          containers:
            - name: scheduler
              image: *image
              args: [dask, scheduler, --no-dashboard]
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
                - {name: http-dashboard, containerPort: 8787, protocol: TCP}
              readinessProbe:
                httpGet: {port: http-dashboard, path: /health}
              resources:
                limits: {cpu: "1", memory: 2Gi}
              securityContext: *unprivileged
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: daskgrn
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
