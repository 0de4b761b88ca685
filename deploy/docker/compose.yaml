# A scheduler, workers and an S3 store, on a network that nothing outside can reach.
#
#   export DATA=/folder/of/inputs S3_KEY=$(openssl rand -hex 8) S3_SECRET=$(openssl rand -hex 24)
#   docker compose build
#   docker compose run --rm daskgrn infer /data/atlas.h5ad -o s3://runs/atlas.zarr \
#       --scheduler tcp://scheduler:8786
#   docker compose run --rm -T daskgrn edges s3://runs/atlas.zarr > edges.tsv
name: daskgrn

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_KEY:?choose an access key for the store}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?choose a secret key for the store}

x-daskgrn: &daskgrn
  image: daskgrn:local
  pull_policy: never
  init: true
  environment:
    <<: *keys
    AWS_EC2_METADATA_DISABLED: "true"
    FSSPEC_S3_ENDPOINT_URL: http://s3:8333
  volumes:
    - ${DATA:?name the folder that holds the input}:/data:ro

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    command: [server, -dir=/data, -ip=s3, -s3, -master.telemetry=false]
    environment: *keys
    volumes: [runs:/data]
    restart: unless-stopped

  bucket:
    <<: *daskgrn
    command:
      - python
      - -c
      - |
        import s3fs, socket, time
        while socket.socket().connect_ex(("s3", 8333)):
            time.sleep(1)
        s3fs.S3FileSystem().makedirs("runs", exist_ok=True)
    depends_on: [s3]

  scheduler:
    <<: *daskgrn
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    restart: unless-stopped

  worker:
    <<: *daskgrn
    command:
      [dask, worker, "tcp://scheduler:8786", --nthreads, "2", --memory-limit, 4GB,
       --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    deploy:
      replicas: ${WORKERS:-2}
    depends_on: [scheduler]
    restart: unless-stopped

  daskgrn:
    <<: *daskgrn
    entrypoint: [daskgrn]
    profiles: [command]
    depends_on:
      worker: {condition: service_started}
      bucket: {condition: service_completed_successfully}

networks:
  default:
    internal: true

volumes:
  runs:
