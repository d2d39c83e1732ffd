# telecld on PoCL, for this machine alone: docker compose -f docker/compose.yaml up
# Without TELECL_TOKEN it makes a token; docs/deploy.md shows how to read it.
name: telecl
services:
  telecld:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: telecl
    # The port is published on loopback, so TLS would protect nothing.
    command: ["--plaintext"]
    ports:
      - "127.0.0.1:7841:7841"
    environment:
      TELECL_TOKEN: "${TELECL_TOKEN:-}"
    volumes:
      - state:/var/lib/telecl
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges"]
    stop_grace_period: 40s
    restart: unless-stopped
volumes:
  state:
