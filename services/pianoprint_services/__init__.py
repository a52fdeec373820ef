"""The ways in: the HTTP services and the command line."""
