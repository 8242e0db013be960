ARG BASE=python:3.12-slim
FROM ${BASE}

COPY requirements.txt /opt/evolve/
RUN python -m pip install --no-cache-dir --requirement /opt/evolve/requirements.txt

COPY *.py /opt/evolve/sandbox/
WORKDIR /opt/evolve
# The supervisor is root in the container so that it can give judge and candidate their own users.
USER root
ENTRYPOINT ["python", "-m", "sandbox"]
