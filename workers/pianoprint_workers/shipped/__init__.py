"""How the models that come with pianoprint are made, from the reference data. `make models` runs it."""
