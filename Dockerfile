# One image for the nodes, Mosquitto and Prometheus, from Debian 12 or later.
ARG BASE=debian:bookworm-slim

FROM $BASE AS system
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates curl iproute2 libcap2-bin mosquitto prometheus python3 \
    && rm -rf /var/lib/apt/lists/*

FROM system AS build
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev python3-dev python3-venv
WORKDIR /src
# From what changes least to what changes most: dependencies, the C library, Python.
COPY pyproject.toml ./
RUN python3 -m venv /opt/cipherhop \
    && python3 -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && /opt/cipherhop/bin/pip install --no-cache-dir -r requirements.txt setuptools
COPY README.md setup.py ./
COPY ciphers ciphers
RUN /opt/cipherhop/bin/python setup.py -q build_ext
COPY . .
RUN /opt/cipherhop/bin/pip install --no-cache-dir --no-deps .

FROM system
# A new volume takes the owner of its mount point, so nothing need run as root. tc's capability
# works only in a container that is given NET_ADMIN.
RUN useradd --uid 10001 --user-group --home-dir /tmp cipherhop \
    && install -d -o cipherhop -g cipherhop /lab /setup/keys /setup/targets /setup/grafana \
        $(seq -f /setup/shares/%g 0 249) \
    && setcap cap_net_admin=ep /sbin/tc \
    && mkdir /etc/cipherhop && ln -s /setup/targets/targets.json /etc/cipherhop/
COPY --chown=cipherhop compose/with-link /usr/local/bin/
COPY --chown=cipherhop dashboards/*.yml /etc/cipherhop/
ENV PATH=/opt/cipherhop/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /lab
CMD ["cipherhop", "--help"]
COPY --from=build /opt/cipherhop /opt/cipherhop
