# From the top of the checkout:  docker build -f deploy/docker/Dockerfile -t daskgrn:local .
FROM python:3.14-slim

COPY pyproject.toml README.md /src/
COPY daskgrn /src/daskgrn
RUN pip install --no-cache-dir "/src[s3]" && rm -r /src

RUN useradd --create-home --uid 1000 daskgrn
USER 1000
WORKDIR /home/daskgrn
ENV NUMBA_CACHE_DIR=/tmp/numba OPENBLAS_NUM_THREADS=1

CMD ["daskgrn", "--help"]
