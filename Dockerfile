# docs/deployment.md explains the build arguments and how to run the image.
ARG BASE=python:3.11-slim
FROM ${BASE}

# Empty means pip's usual index, whose torch for Linux comes with CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ARG WITH_HF=

ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.txt requirements-hf.txt ./
# Only torch itself comes from its own index. What it needs comes from the usual one.
RUN python3 -m venv /opt/venv \
 && pip install --upgrade "pip>=25" \
 && pip install --no-deps ${TORCH_INDEX:+--index-url $TORCH_INDEX} \
      "$(grep '^torch==' requirements.txt)" \
 && pip install -r requirements.txt ${WITH_HF:+-r requirements-hf.txt}
COPY . .
RUN pip install --no-deps . && useradd --uid 10001 --home-dir /tmp numviz

# Only /tmp is ever written to. Few malloc arenas keep many short threads from hoarding memory.
ENV HOME=/tmp MALLOC_ARENA_MAX=2 STREAMLIT_SERVER_ADDRESS=0.0.0.0 STREAMLIT_SERVER_PORT=8501
VOLUME /tmp
WORKDIR /tmp
USER 10001
EXPOSE 8501
HEALTHCHECK --interval=10s --timeout=5s --start-period=90s CMD ["python", "/src/deploy/health.py"]
ENTRYPOINT ["numviz"]
CMD ["app", "--no-browser"]
