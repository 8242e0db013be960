ARG BASE
FROM ${BASE}
# The supervisor is root in the container so that it can give judge and candidate their own users.
USER root

ARG PACKAGES
RUN python -m pip --version || python3 -m pip --version || PACKAGES="$PACKAGES python3-pip"; \
    if [ -n "$PACKAGES" ]; then \
        apt-get update && \
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $PACKAGES && \
        rm -rf /var/lib/apt/lists/*; \
    fi && \
    (python -m pip --version || ln -sf "$(command -v python3)" /usr/local/bin/python)

COPY requirements.txt /opt/evolve/
RUN PIP_BREAK_SYSTEM_PACKAGES=1 python -m pip install --no-cache-dir -r /opt/evolve/requirements.txt
RUN mkdir -p /evolve-data/public && install -d -m 750 -g 60001 /evolve-data/private

COPY *.py /opt/evolve/sandbox/
WORKDIR /opt/evolve
# A container is read-only, so each would compile these again. An old Python is refused at the start.
RUN python -c "import sandbox.supervisor, numpy.random" || true
ENTRYPOINT ["python", "-m", "sandbox"]
