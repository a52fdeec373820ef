service: service:default
# Only what the package is built from, so that no .env file or recording can reach a Bento.
include: [/service.py, /shared/, /workers/, /services/, /pyproject.toml, /requirements.lock, /README.md, /LICENSE]
# For an image made by `bentoml containerize`.
envs:
  - {name: PIANOPRINT_HOST, value: 0.0.0.0}
  - {name: BENTOML_DO_NOT_TRACK, value: "true"}
