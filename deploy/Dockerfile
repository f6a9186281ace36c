# From the repository's root: docker build -f deploy/Dockerfile -t chainkeep .

FROM debian:trixie-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
WORKDIR /opt/chainkeep

# The toolchain is a layer of its own, which a change to the sources does not install again.
COPY environment.yml ./
COPY tools/setup.sh tools/
RUN root=$PWD bash -euo pipefail -c 'source tools/setup.sh; ensure_toolchain'

COPY . .
RUN ./dev install /runtime

FROM debian:trixie-slim
# curl is for health checks.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /data chainkeep && install -d -o chainkeep -g chainkeep /data
COPY --from=build /runtime /usr/local
USER 10001
WORKDIR /data
ENV METRICS_HOST=0.0.0.0
EXPOSE 9090
ENTRYPOINT ["chainkeep"]
CMD ["--help"]
