"""The families of model and corpus: performers, charts and continuo."""
