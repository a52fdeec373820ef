"""From a recording to its attribution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.answer import Attribution, Input, ModelVersion, Ranked, Segment
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import PerformerModel
from pianoprint.attribution.timeline import Stretches, mixed_reason, players_of
from pianoprint.attribution.verdict import FEWEST_SECONDS, FROM_AUDIO, doubts, judge, sureness, too_short
from pianoprint.errors import InputError
from pianoprint.models.calibration import FEWEST_NOTES, conditions
from pianoprint.names import find_performers
from pianoprint.performance.recording import Recording


def attribute_recording(
    recording: Recording, model: PerformerModel, *, candidates: Sequence[str] = (), top: int = 5
) -> Attribution:
    """Rank the model's performers, or a shortlist of them, for one recording."""
    if top < 1:
        raise InputError(f"top is {top}. Ask for one performer or more.")
    shortlist = shortlist_of(model, candidates)
    notes = recording.struck
    version = ModelVersion(name=model.name, version=model.version)
    if recording.audio and not len(notes):
        return _no_piano(recording, version)
    if not len(notes):
        raise InputError(" ".join(["There are no notes to judge.", *recording.warnings[-1:]]), "no-notes")
    hearing, scores, cues = Hearing.scored(notes, model.scorer)
    [verdict] = judge(model, scores[-1:], cues[-1:], conditions(len(notes), hearing.coarse), shortlist)
    scores, heard = scores[:-1], conditions(hearing.notes, hearing.coarse)
    overall = model.calibration.log_probabilities(scores, heard)
    players = players_of(model, hearing, overall, shortlist)

    if too_short(len(notes), notes.seconds):
        verdict = replace(verdict, certainty=0.0)
        reasons = [
            f"Too short: {len(notes)} notes in {notes.seconds:.1f} s. "
            f"At least {FEWEST_NOTES} notes and {FEWEST_SECONDS:g} s are needed."
        ]
    elif players:
        verdict, reasons = replace(verdict, certainty=0.0), [mixed_reason(model, hearing, players)]
    else:
        reasons = doubts(model, verdict, len(notes))
    confidence, certainty = sureness(model, verdict, from_audio=recording.audio is not None)
    if recording.audio:
        reasons.append(FROM_AUDIO)
    ranking = [
        Ranked(
            performer=model.performers[place],
            probability=round(float(probability), 6),
            overall=round(float(verdict.overall[place]), 6),
        )
        for place, probability in zip(verdict.order[:top], verdict.probabilities, strict=False)
    ]
    chances = np.zeros(scores.shape)
    chances[:, shortlist] = np.exp(model.calibration.log_probabilities(scores[:, shortlist], heard))
    return Attribution(
        performer=None if confidence == "none" else ranking[0].performer,
        confidence=confidence,
        certainty=round(certainty, 4),
        reasons=reasons,
        mixed=bool(players),
        ranking=ranking,
        segments=_segments(
            model, hearing, chances, np.exp(overall), players or [(slice(0, len(scores)), verdict)]
        ),
        model=version,
        input=Input.of(recording, notes),
        warnings=recording.warnings,
    )


def shortlist_of(model: PerformerModel, candidates: Sequence[str]) -> Ints:
    """The candidates' places among the model's performers; everyone's, if there are no candidates."""
    asked = [candidates] if isinstance(candidates, str) else candidates
    return np.array(
        find_performers(asked, model.performers, model=model.name) or range(len(model.performers))
    )


def _no_piano(recording: Recording, version: ModelVersion) -> Attribution:
    return Attribution(
        performer=None,
        confidence="none",
        certainty=0.0,
        reasons=recording.warnings[-1:],
        mixed=False,
        ranking=[],
        segments=[],
        model=version,
        input=Input.of(recording, recording.struck),
        warnings=recording.warnings[:-1],
    )


def _segments(
    model: PerformerModel, hearing: Hearing, chances: Floats, overall: Floats, players: Stretches
) -> list[Segment]:
    return [
        Segment(
            start=round(float(hearing.start[i]), 3),
            end=round(float(hearing.end[i]), 3),
            performer=model.performers[verdict.order[0]],
            probability=round(float(chances[i, verdict.order[0]]), 6),
            overall=round(float(overall[i, verdict.order[0]]), 6),
        )
        for span, verdict in players
        for i in range(span.start, span.stop)
    ]
