"""From a score and a performance to an alignment, or to a player's name."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pianoprint.attribution.answer import Confidence, Input, ModelVersion, Ranked
from pianoprint.attribution.inputs import File, midi_of
from pianoprint.attribution.verdict import FROM_AUDIO
from pianoprint.continuo.alignment import align
from pianoprint.continuo.answer import Alignment, BassNote, PlayerAttribution
from pianoprint.continuo.griffs import LONGEST_WINDOW, WINDOW, griffs_of
from pianoprint.continuo.matches import read_match
from pianoprint.continuo.model import PlayerModel
from pianoprint.continuo.scores import read_score
from pianoprint.continuo.take import Take
from pianoprint.errors import InputError
from pianoprint.io.files import Source, as_input_error
from pianoprint.limits import Limits
from pianoprint.performance.midi import Reading, read_midi
from pianoprint.performance.recording import no_piano

FEWEST_BASS_NOTES = 8
WHOLE = 0.75  # the share of its bass that a take must sound, to be like those that a model was measured on


def take_of(score: File, performance: File, *, limits: Limits) -> Take:
    """`performance` is MIDI, audio or a .match file."""
    with _blaming("score", score) as source:
        if not isinstance(score, bytes):
            score = Source(Path(score)).read(limits, "chart")
        bass = read_score(score, source=source, limits=limits)
    with _blaming("performance", performance) as source:
        performance = midi_of(performance, limits)
        if b"snote(" in performance and b"MThd" not in performance[:1024]:
            take = read_match(performance, source=source, limits=limits, bass=bass)
            reading = Reading(take.performance, [])
        else:
            reading = read_played(performance, limits=limits)
            take = align(bass, reading.performance)
    audio, notes = reading.audio, take.performance
    heard = Input(
        sha256=audio.sha256 if audio else hashlib.sha256(performance).hexdigest(),
        notes=len(notes),
        seconds=round(notes.seconds, 3),
        source="audio" if audio else "midi",
        audio=audio,
    )
    return replace(take, warnings=(*reading.warnings, *take.warnings), input=heard)


def read_played(midi: bytes, *, limits: Limits) -> Reading:
    """Like `read_midi`, but a transcription without notes is refused, since it cannot be aligned."""
    reading = read_midi(midi, limits=limits)
    if reading.audio and not len(reading.performance):
        advice = "Only a piano is transcribed, so send a take on a harpsichord or an organ as MIDI."
        raise InputError(f"{no_piano(reading.audio)} {advice}", "no-piano")
    return reading


def alignment_of(take: Take, *, window: float = WINDOW) -> Alignment:
    if not 0 <= window <= LONGEST_WINDOW:
        advice = f"Give seconds, from 0 to {LONGEST_WINDOW:g}: the default is {WINDOW:g}."
        raise InputError(f"window is {window:g}. {advice}", "bad-window")
    line, notes = take.bass, take.performance
    onsets = [None if math.isnan(onset) else onset for onset in take.onset.round(6).tolist()]
    written = (line.ids, line.bar, line.beat.tolist(), line.length.tolist(), line.pitch.tolist())
    rows = zip(*written, onsets, griffs_of(take, window=window), strict=True)
    played = (notes.onset.round(6), notes.offset.round(6), notes.pitch, notes.velocity, take.owner)
    return Alignment(
        bass=[BassNote(**dict(zip(BassNote.model_fields, row, strict=True))) for row in rows],
        notes=list(zip(*(column.tolist() for column in played), strict=True)),
        transposition=take.transposition,
        window=window,
        warnings=list(take.warnings),
        input=take.input,
    )


def attribute_take(take: Take, model: PlayerModel) -> PlayerAttribution:
    piece = model.piece_of(take.bass)
    chances, record = model.predict(take, piece)
    order = np.argsort(-chances, kind="stable")
    top = chances[order[0]]
    # No stranger is tried on these models, so `high`, which 0.2.0 stored, counts as `medium`.
    earned = {level for level, least in record.levels.items() if top >= least}
    confidence: Confidence = "medium" if earned & {"high", "medium"} else "low" if earned else "none"
    reasons = []
    if not record.takes:
        reasons.append("The model learned from one piece, so nothing shows that it can judge another.")
    else:
        kind = "a piece left out" if piece is None else "its own pieces"
        reasons.append(f"In cross-validation it named {record.right} of {record.takes} takes of {kind}.")
        if confidence != "medium" and record.levels and top < max(record.levels.values()):
            reasons.append(f"{model.players[order[0]]} is not far enough ahead of {model.players[order[1]]}.")
    sounded = int((take.played >= 0).sum())
    if sounded < max(FEWEST_BASS_NOTES, WHOLE * len(take.bass)):
        confidence = "none" if sounded < FEWEST_BASS_NOTES or confidence == "none" else "low"
        reasons.append(f"The take is short: it sounds {sounded} of {len(take.bass)} bass notes.")
    if take.surplus:
        confidence = "none"
        reasons.append("Much of the take is not in the score, so its chords cannot be compared.")
    if take.input and take.input.audio:
        reasons.append(FROM_AUDIO)
    warnings = list(take.warnings)
    if piece is None:
        warnings.append(
            "The model has too few takes of this piece, or none, to standardise touch within it. "
            "It judged from griffs, intervals and touch as they stand, which tell less."
        )
    shares = [round(float(chance), 6) for chance in chances]
    return PlayerAttribution(
        performer=None if confidence == "none" else model.players[order[0]],
        confidence=confidence,
        reasons=reasons,
        ranking=[Ranked(performer=model.players[i], probability=shares[i], overall=shares[i]) for i in order],
        piece=None if piece is None else model.layout.pieces[piece].name,
        model=ModelVersion(name=model.name, version=model.version),
        warnings=warnings,
        input=take.input,
    )


@contextmanager
def _blaming(role: str, file: File) -> Iterator[str]:
    """Begins any error with which of the two files is at fault."""
    source = f"The {role}" if isinstance(file, bytes) else f"The {role} {os.fspath(file)}"
    try:
        yield source
    except (InputError, OSError) as found:
        error = as_input_error(found)
        said = str(error).replace(f'"{source}"', source)
        message = said if said.startswith(source) else f"{source}: {said}"
        raise type(error)(message, error.cause) from None
