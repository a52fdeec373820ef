"""How work reaches a stage: by a call in this process, or over HTTP as JSON and plain arrays."""
