"""The HTTP API that the gateway mounts."""
