"""Labelled recordings, from whichever layout they are kept in."""

from pianoprint.corpus.entry import Entry
from pianoprint.corpus.layouts import read_corpus

__all__ = ["Entry", "read_corpus"]
