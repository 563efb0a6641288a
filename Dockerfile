ARG BASE=python:3.13-slim

FROM ${BASE} AS build
# Add bedrock, vertex or azure for those clouds.
ARG EXTRAS=postgres,oidc
WORKDIR /src
COPY . .
# uv, because it keeps to the date that pyproject.toml sets for dependencies.
RUN pip install --no-cache-dir uv \
    && uv venv /opt/atlas \
    && uv pip install --no-cache --python /opt/atlas ".[${EXTRAS}]"

FROM ${BASE}
RUN useradd --uid 10001 --create-home atlas && install -d -o atlas -g atlas -m 700 /data
COPY --from=build /opt/atlas /opt/atlas
ENV PATH=/opt/atlas/bin:$PATH ATLAS_HOME=/data
USER 10001
WORKDIR /home/atlas
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["atlas"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
