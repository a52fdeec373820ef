"""Batches: a whole archive attributed, its labels audited, and a reviewer's decisions kept."""
