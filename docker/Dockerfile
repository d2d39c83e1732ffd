# Build from the top of the checkout.
#   On PoCL:   docker build -f docker/Dockerfile -t telecl .
#   On NVIDIA: docker build -f docker/Dockerfile -t telecl:nvidia --target nvidia .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/packages scripts/
RUN scripts/packages build
COPY . .
RUN scripts/build /build --prefix=/usr/local && make -s -C /build install-strip DESTDIR=/staged

FROM ${BASE} AS server
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ocl-icd-libopencl1 libmicrohttpd12 libjansson4 libunistring2 libcurl3-gnutls libseccomp2 curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 7841 --home-dir /var/lib/telecl telecl \
    && install -d -o telecl -m 700 /var/lib/telecl
COPY --from=build /staged/usr/local /usr/local
RUN ldconfig

# XDG_STATE_HOME lets the telecl command in the container find the daemon's token.
ENV TELECLD_LISTEN=0.0.0.0:7841 XDG_STATE_HOME=/var/lib
# Tokens, the certificate and the kernel cache.
VOLUME /var/lib/telecl
EXPOSE 7841
HEALTHCHECK --interval=15s --timeout=10s --start-period=15s \
    CMD curl -fs "http://127.0.0.1:${TELECLD_LISTEN##*:}/readyz" || curl -fsk "https://127.0.0.1:${TELECLD_LISTEN##*:}/readyz"
ENTRYPOINT ["telecld"]

# NVIDIA's container runtime mounts the host's driver, but no file that leads the loader to it.
FROM server AS nvidia
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64
USER 7841

FROM server AS pocl
RUN apt-get update && apt-get install -y --no-install-recommends pocl-opencl-icd && rm -rf /var/lib/apt/lists/*
USER 7841
