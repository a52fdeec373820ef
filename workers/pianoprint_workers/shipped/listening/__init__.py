"""How the weights that find the piano in audio are made: from generated sound alone."""
