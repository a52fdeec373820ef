"""A recording's features, in the form in which a person or another program reads them."""

import numpy as np
from pydantic import BaseModel, Field

from pianoprint.features.melody import melodic_patterns, skyline
from pianoprint.features.occurrences import Occurrences, intervals
from pianoprint.features.voicings import voicings
from pianoprint.performance.cleanup import Changes
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording

MOST_LISTED = 50_000  # different patterns, or voicings; an hour of playing has fewer


class Shape(BaseModel):
    """A melodic pattern or a voicing, in any key."""

    intervals: list[int] = Field(description="Semitones from a pattern's first note or a voicing's lowest.")
    count: int = Field(description="How often it occurs.")
    first_at: float = Field(description="When it first occurs, in seconds.")


class Summary(BaseModel):
    """Overall measures of the playing."""

    notes_per_second: float
    notes_per_slot: float = Field(description="Mean notes begun together, in 100 ms slots that have any.")
    lowest_pitch: int
    highest_pitch: int
    mean_pitch: float
    mean_velocity: float
    velocity_deviation: float
    median_duration: float = Field(description="Seconds from strike to release, without the pedal.")


class Features(BaseModel):
    """What the cleaned notes hold. Patterns and voicings come commonest first."""

    sha256: str
    notes: int
    seconds: float
    summary: Summary | None = Field(description="Null when there are no notes.")
    melody: list[tuple[float, float, int, int]] = Field(
        description="The skyline, as rows of onset (s), offset (s), pitch and velocity."
    )
    patterns: list[Shape]
    voicings: list[Shape]
    cleanup: Changes
    warnings: list[str]


def describe(recording: Recording) -> Features:
    """The melody, patterns, voicings and summary measures of one recording."""
    performance = recording.performance
    melody = performance[skyline(performance)]
    warnings = list(recording.warnings)
    columns = (melody.onset.round(4), melody.offset.round(4), melody.pitch, melody.velocity)
    return Features(
        sha256=recording.sha256,
        notes=len(performance),
        seconds=round(performance.seconds, 3),
        summary=_summary(performance, slots=len(melody)) if len(performance) else None,
        melody=list(zip(*(column.tolist() for column in columns), strict=True)),
        patterns=_counted(melodic_patterns(performance), "patterns", warnings),
        voicings=_counted(voicings(performance), "voicings", warnings),
        cleanup=recording.changes,
        warnings=warnings,
    )


def _counted(found: Occurrences, name: str, warnings: list[str]) -> list[Shape]:
    keys, first, counts = np.unique(found.key, return_index=True, return_counts=True)
    if len(keys) > MOST_LISTED:
        warnings.append(f"Only the commonest {MOST_LISTED:,} of {len(keys):,} {name} are listed.")
    order = np.lexsort((first, -counts))[:MOST_LISTED]
    rows = zip(keys[order].tolist(), counts[order].tolist(), found.start[first[order]].tolist(), strict=True)
    return [
        Shape(intervals=list(intervals(key)), count=count, first_at=round(at, 3)) for key, count, at in rows
    ]


def _summary(performance: Performance, *, slots: int) -> Summary:
    return Summary(
        notes_per_second=round(len(performance) / performance.seconds, 3),
        notes_per_slot=round(len(performance) / slots, 3),
        lowest_pitch=int(performance.pitch.min()),
        highest_pitch=int(performance.pitch.max()),
        mean_pitch=round(float(performance.pitch.mean()), 2),
        mean_velocity=round(float(performance.velocity.mean()), 2),
        velocity_deviation=round(float(performance.velocity.std()), 2),
        median_duration=round(float(np.median(performance.offset - performance.onset)), 3),
    )
