"""Why a model gave its answer, and what it knows of each performer."""
