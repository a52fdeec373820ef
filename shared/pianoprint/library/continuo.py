"""Align a continuo take to its score, or name its player."""

from pianoprint.attribution.inputs import File
from pianoprint.continuo.answer import Alignment, PlayerAttribution
from pianoprint.continuo.answering import alignment_of, attribute_take, take_of
from pianoprint.continuo.griffs import WINDOW
from pianoprint.continuo.model import PlayerModel
from pianoprint.settings import read_settings
from pianoprint.store.registry import Registry


def align_continuo(score: File, performance: File, *, window: float = WINDOW) -> Alignment:
    """Assign every note of a take, as MIDI, audio or a .match file, to a note of the score's bass."""
    return alignment_of(take_of(score, performance, limits=read_settings()), window=window)


def attribute_continuo(score: File, performance: File, *, model: str) -> PlayerAttribution:
    """Rank the players of a model that the recipe `continuo` made."""
    settings = read_settings()
    players = Registry(settings.home).open(model, PlayerModel)
    return attribute_take(take_of(score, performance, limits=settings), players)
