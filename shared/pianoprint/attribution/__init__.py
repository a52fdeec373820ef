"""Naming the performer."""
