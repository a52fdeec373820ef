# Both images, built from the root of the repository:
#   docker build -f deploy/Dockerfile -t pianoprint .
#   docker build -f deploy/Dockerfile -t pianoprint-cuda --build-arg EXTRA=train .
# torch's packages bring their own CUDA libraries, so the two share a base.

# Any glibc image that has useradd, and python3 (3.11 or later) with venv.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS environment
ENV PATH=/opt/pianoprint/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/pianoprint \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp pianoprint \
    && install -d -o 10001 -g 10001 /data
COPY pyproject.toml requirements.lock /opt/pianoprint/

# The secrets are optional, and stay out of the image: `pip` is a pip.conf, and `ca` is certificates for it to name.
FROM environment AS project
COPY . /source
RUN --mount=type=secret,id=pip,target=/etc/pip.conf --mount=type=secret,id=ca \
    pip install --constraint /opt/pianoprint/requirements.lock hatchling \
    && pip install --no-build-isolation --no-deps --root /staged /source

# The libraries get a layer below the project's, so that a change of code neither rebuilds nor resends them.
# Only transkun's weights are used, so its dependencies are left out. With torch comes CUDA, and then ONNX Runtime
# is swapped for its CUDA build, which uses the same libraries. The three largest test suites are removed.
FROM environment
ARG EXTRA=""
RUN --mount=type=secret,id=pip,target=/etc/pip.conf --mount=type=secret,id=ca \
    cd /opt/pianoprint \
    && python -c 'import sys, tomllib; project = tomllib.load(sys.stdin.buffer)["project"]; \
print(*project["dependencies"], *(n for e in sys.argv[1:] for n in project["optional-dependencies"][e]), sep="\n")' \
        ${EXTRA} < pyproject.toml > wanted.txt \
    && pip install --constraint requirements.lock --requirement wanted.txt \
    && pip install --no-deps transkun==2.0.1 \
    && if grep -q '^torch' wanted.txt; then \
        pip uninstall --yes onnxruntime \
        && pip install --no-deps "$(sed -n 's/^onnxruntime==/onnxruntime-gpu==/p' requirements.lock)"; \
    fi \
    && cd lib/python3*/site-packages \
    && find matplotlib scipy sklearn -type d -name tests -prune -exec rm -r {} +
COPY --from=project /staged/opt/pianoprint /opt/pianoprint

# Libraries keep their caches under HOME, and only /tmp and /data need be writable.
ENV HOME=/tmp \
    PIANOPRINT_HOME=/data \
    PIANOPRINT_HOST=0.0.0.0 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
EXPOSE 3000
ENTRYPOINT ["pianoprint"]
CMD ["serve"]
