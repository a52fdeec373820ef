"""What users keep by name in the home folder: models, corpora and studies."""
