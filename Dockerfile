# A hub. docs/deployment.md says how to run it.
ARG BASE=python:3.11-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install -y --no-install-recommends git libgomp1 libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN python3 -m venv /opt/moothall \
    && /opt/moothall/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[a2a,mcp,postgres]'

RUN useradd --create-home moothall
USER moothall
WORKDIR /home/moothall
RUN mkdir .config
ENV PATH=/opt/moothall/bin:$PATH MOOTHALL_HOME=/home/moothall/data MOOTHALL_CACHE=/home/moothall/cache
VOLUME /home/moothall
EXPOSE 8470
ENTRYPOINT ["moothall"]
CMD ["serve", "--host", "0.0.0.0"]
