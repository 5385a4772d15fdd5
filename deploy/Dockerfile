# From the root of a clone: docker build --file deploy/Dockerfile --tag tailrace .
# It has to be a glibc image, as DuckDB and the private state store's Postgres are built for that.
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
# The files of the package, with the versions of the lockfile.
RUN npm pack \
 && mkdir /opt/tailrace \
 && tar -xzf tailrace-*.tgz -C /opt/tailrace --strip-components=1 \
 && npm ci --omit=dev --no-audit --no-fund \
 && mv node_modules /opt/tailrace/

FROM node:24-bookworm-slim
# tini collects the processes that a crashed runner or Postgres server leaves behind.
# A move runs the pg_dump of its source's version. Debian has only one version, and the Postgres project has them all.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends tini ca-certificates postgresql-common \
 && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
 && apt-get install --yes --no-install-recommends $(seq -f postgresql-client-%g 14 18) \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/tailrace /opt/tailrace
RUN ln -s /opt/tailrace/lib/cli/bootstrap.js /usr/local/bin/tailrace \
 && install -d -o 1000 -g 1000 -m 700 /var/lib/tailrace
ENV TAILRACE_HOST=0.0.0.0 TAILRACE_DATA_DIR=/var/lib/tailrace
USER 1000:1000
WORKDIR /var/lib/tailrace
VOLUME /var/lib/tailrace
EXPOSE 3000
ENTRYPOINT ["tini", "--", "tailrace"]
CMD ["start"]
