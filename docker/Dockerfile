# telecld on PoCL. Build from the top of the checkout: docker build -f docker/Dockerfile -t telecl .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/packages scripts/
RUN scripts/packages build
COPY . .
RUN scripts/build /build --prefix=/usr/local && make -s -C /build install-strip DESTDIR=/staged

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ocl-icd-libopencl1 pocl-opencl-icd libmicrohttpd12 libjansson4 libunistring2 libcurl3-gnutls libseccomp2 curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 7841 --home-dir /var/lib/telecl telecl \
    && install -d -o telecl -m 700 /var/lib/telecl
COPY --from=build /staged/usr/local /usr/local
RUN ldconfig

USER 7841
ENV TELECLD_LISTEN=0.0.0.0:7841 TELECLD_STATE_DIR=/var/lib/telecl
# Tokens, the certificate and the kernel cache.
VOLUME /var/lib/telecl
EXPOSE 7841
HEALTHCHECK --interval=15s --timeout=10s --start-period=15s \
    CMD curl -fs "http://127.0.0.1:${TELECLD_LISTEN##*:}/readyz" || curl -fsk "https://127.0.0.1:${TELECLD_LISTEN##*:}/readyz"
ENTRYPOINT ["telecld"]
