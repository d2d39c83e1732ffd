# telecld on this machine's NVIDIA GPUs, with TLS, for other machines:
#   docker compose -f docker/compose.nvidia.yaml up
# It needs the NVIDIA Container Toolkit. docs/deploy.md shows how to give out tokens.
name: telecl
services:
  telecld:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: nvidia
    image: telecl:nvidia
    # Connection strings name the server by this.
    hostname: "${TELECL_HOST:?set it to the name by which clients reach this machine}"
    ports:
      - "7841:7841"
    environment:
      TELECL_TOKEN: "${TELECL_TOKEN:-}"
    volumes:
      - state:/var/lib/telecl
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges"]
    stop_grace_period: 40s
    restart: unless-stopped
volumes:
  state:
