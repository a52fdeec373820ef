"""What is kept on disk: models, their versions, and corpora."""
