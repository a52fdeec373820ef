"""What is kept on disk: models and their versions."""
