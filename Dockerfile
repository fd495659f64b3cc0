# The image contains the binary, git and CA certificates. Every step runs on the builder's native
# architecture, so building for another needs no emulator.
ARG BUILD_IMAGE=golang:1.27.5-trixie

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS runtime
ARG TARGETARCH
COPY .ci/release/runtime /src/.ci/release/
RUN bash /src/.ci/release/runtime "$TARGETARCH" /out

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS program
ARG TARGETARCH
ARG VERSION=dev
COPY . /src
RUN bash /src/.ci/release/build "$VERSION" "linux/$TARGETARCH" /out

FROM scratch
COPY --from=runtime /out/ /
COPY --from=program /out/licenses/ /usr/share/doc/gatekeeper/
COPY --from=program /out/gatekeeper /usr/bin/gatekeeper
ENV PATH=/usr/bin
# GitHub runs an Action as root in a directory that it selects, so there is no USER or WORKDIR.
# A shell entrypoint would drop INPUT_GITHUB-TOKEN, because its name contains a hyphen.
ENTRYPOINT ["/usr/bin/gatekeeper"]
