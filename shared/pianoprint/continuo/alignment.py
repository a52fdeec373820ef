"""Aligning an improvised realisation to its bass line."""

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.continuo.assignment import TOGETHER, assign
from pianoprint.continuo.take import BassLine, Take
from pianoprint.continuo.warping import REWARD, Keys, Path, warp
from pianoprint.errors import InputError, LimitError
from pianoprint.performance.notes import Performance

MAX_BASS_NOTES = 20_000  # with the repeats played: several hours of music
MAX_PLAYED_NOTES = 200_000
_SHIFTS = np.arange(-24, 25)
_SHIFTS_TRIED = 4
_CONVINCING = 0.6  # a fit that makes other transpositions not worth trying
_LEAST_FIT = 0.4
_WHOLE_TAKE = 0.8  # of a take's low notes: passing notes and chords over a rest make up what is left
_LOWERED = 1.5  # nats
_FLORID = 12  # played notes to a bass note, past which a realisation is unusually full
_COMPASS = 7  # semitones above the highest bass note
_WRITTEN_PITCH = 2.0  # nats by which another pitch standard must beat the written one
_PAUSE = 1.5  # times the usual length of a stretch
_SPREAD = 0.12  # seconds: this near to a bass note, a key belongs to its chord
_SLIP = 2  # semitones: a neighbouring key


def align(bass: BassLine, performance: Performance) -> Take:
    """Find each bass note in the take, and give every played note to one of them.

    `performance` should hold the notes as struck, since merging loses repeated bass notes.
    """
    _check_size(bass, performance)
    keys = Keys(performance)
    shift, path = _best_path(bass, keys)
    if (fit := _fit(bass, keys, shift, path)) < _LEAST_FIT:
        raise _other_piece(
            f"at any pitch it fits the bass line by only {max(fit, 0):.0%}, and {_LEAST_FIT:.0%} is needed"
        )
    skipped = _skipped(bass, path.played)
    times = _times(bass, keys, shift, path.played, skipped)
    played = _with_slips(bass.pitch + shift, keys, path.played, times)
    times = np.where(played >= 0, performance.onset[played], times)
    wrong = (played >= 0) & ((performance.pitch[played] - bass.pitch - shift) % 12 != 0)
    warnings = _warnings(shift, skipped, (played < 0) & ~skipped, wrong)
    owner = assign(performance, times, played)
    # A short bass line can be picked out of a longer take of anything, so the take must fit the score too.
    placed = _low_notes_placed(bass.pitch + shift, keys, played, times, owner)
    if surplus := bool(placed.mean() < _WHOLE_TAKE):
        found = f"the score accounts for only {placed.sum():,} of the take's {len(placed):,} low notes"
        if fit * placed.mean() / _WHOLE_TAKE < _LEAST_FIT:
            raise _other_piece(found)
        advice = "The rest, with their chords, were given to the bass notes before them."
        warnings = (f"This may be another piece, or more than this one: {found}. {advice}", *warnings)
    return Take(bass, performance, owner, played, shift, warnings, surplus)


def _other_piece(why: str) -> InputError:
    advice = "Check that the score and the take belong together."
    return InputError(f"this seems to be a take of another piece: {why}. {advice}", "other-piece")


def _low_notes_placed(
    pitch: Ints,
    keys: Keys,
    played: Ints,
    times: NDArray[np.float64],
    owner: Ints,
) -> NDArray[np.bool_]:
    """For each note that sounds as the take's own bass, whether it comes with a written one or repeats it."""
    notes, found = keys.performance, played[played >= 0]
    low = keys.bottom & (notes.pitch <= notes.pitch[found].max() + _SLIP)
    low[found] = True
    with_it = np.abs(notes.onset - times[owner]) < _SPREAD
    again = (notes.pitch - pitch[owner]) % 12 == 0
    return np.asarray((with_it | again)[low])


def _check_size(bass: BassLine, performance: Performance) -> None:
    for name, size, most in (
        ("bass line", len(bass), MAX_BASS_NOTES),
        ("take", len(performance), MAX_PLAYED_NOTES),
    ):
        if not size:
            raise InputError(f"the {name} has no notes. Export it again.", "no-notes")
        if size > most:
            message = f"the {name} has {size:,} notes, and {most:,} can be aligned. Split it into movements."
            raise LimitError(message, "too-many-notes")


def _best_path(bass: BassLine, keys: Keys) -> tuple[int, Path]:
    paths: dict[int, Path] = {}
    for shift in _likely_shifts(bass, keys):
        paths[shift] = warp(bass, keys, shift)
        if _fit(bass, keys, shift, paths[shift]) >= _CONVINCING:
            break
    return min(paths.items(), key=lambda tried: tried[1].cost + _WRITTEN_PITCH * bool(tried[0]))


def _likely_shifts(bass: BassLine, keys: Keys) -> list[int]:
    """Transpositions, by how well the take's lowest notes and their steps agree with the bass line's."""
    written, sounded = (
        _steps(bass.pitch),
        np.pad(_steps(keys.performance.pitch[keys.bottom]), ((24, 24), (0, 0))),
    )
    votes = np.array([(written * sounded[24 + shift : 152 + shift]).sum() for shift in _SHIFTS])
    ranked: list[int] = _SHIFTS[np.argsort(-votes, kind="stable")[:_SHIFTS_TRIED]].tolist()
    # A bass doubled at the octave below votes for that octave, so the nearest of its name goes first.
    return list(dict.fromkeys([(ranked[0] + 6) % 12 - 6, *ranked, 0]))


def _steps(pitch: Ints) -> NDArray[np.float64]:
    """The root of how often each pitch is left by each interval class, and in a last column, at all."""
    counts = np.zeros((128, 13))
    np.add.at(counts, (pitch[:-1], np.diff(pitch) % 12), 1)
    counts[:, 12] = np.bincount(pitch, minlength=128)
    return np.sqrt(counts)


def _fit(bass: BassLine, keys: Keys, shift: int, path: Path) -> float:
    """The path's gain as a share of a flawless one's, lessened if it leaves much of the take unexplained."""
    rows = np.flatnonzero(path.played >= 0)
    if not len(rows):
        return 0.0
    due = int(np.count_nonzero(~_skipped(bass, path.played)[rows[0] : rows[-1] + 1]))
    onset = keys.performance.onset
    notes = path.played[rows]
    # Each bass note found explains the notes up to the next, or as many as is usual if that is far off.
    shares = np.diff(notes, append=len(onset))
    usual = np.median(shares[:-1]) if len(rows) > 1 else 1
    explained = np.minimum(shares, 4 * usual + 8).sum() / len(onset)
    # A fragment must show more, since a few bass notes are found among enough notes of any piece.
    due = max(due, min(len(bass), max(16, len(onset) // 8), 48))
    # The search is wary of another octave, but a bass note taken lower is no sign of another piece.
    lowered = np.count_nonzero(
        keys.bottom[notes] & (keys.performance.pitch[notes] == bass.pitch[rows] + shift - 12)
    )
    gain = -path.cost + _LOWERED * lowered - len(rows) * _luck(keys, notes)
    return float(gain / (REWARD * due) * min(1, explained / 0.7))


def _luck(keys: Keys, notes: Ints) -> float:
    """The nats that each bass note found owes to chance: among enough keys, any short line can be picked out.

    Its rivals are the keys under it, and those that are the lowest sounding within the bass's compass.
    """
    pitch = keys.performance.pitch
    over = np.maximum(np.searchsorted(notes, np.arange(len(pitch)), side="right") - 1, 0)
    rise = pitch - pitch[notes][over]
    rivals = (rise % 12 != 0) & ((rise < 0) | (keys.bottom & (pitch <= pitch[notes].max() + _COMPASS)))
    rivals[notes] = False
    choice = np.count_nonzero(rivals[notes[0] : notes[-1]]) / max(len(notes) - 1, 1)
    crowding = len(pitch) / len(notes) / _FLORID
    return float(np.log(max(choice, 1)) + np.log(max(crowding, 1)))


def _skipped(bass: BassLine, played: Ints) -> NDArray[np.bool_]:
    """The bass notes in repeats that were not taken."""
    skipped = np.zeros(len(bass), dtype=np.bool_)
    for start, stop in bass.repeats:
        skipped[start:stop] |= (played[start:stop] < 0).all()
    return skipped


def _times(
    bass: BassLine, keys: Keys, shift: int, played: Ints, skipped: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """When each bass note came, or its chord came without it. NaN in a passage that was left out."""
    steps = np.diff(bass.beat, append=bass.beat[-1] + 1) * ~skipped
    beat = np.cumsum(steps) - steps
    onset = keys.performance.onset
    rows = np.flatnonzero(played >= 0)
    times = np.where(played >= 0, onset[played], np.nan)
    if len(rows) < 2:
        return times
    tempi = np.diff(times[rows]) / np.diff(beat[rows])
    tempo = np.median(tempi)
    due = np.interp(beat, beat[rows], times[rows]) + tempo * (beat - np.clip(beat, *beat[rows[[0, -1]]]))
    local = np.concatenate(([tempo], tempi, [tempo]))[np.searchsorted(rows, np.arange(len(bass)))]
    for row in np.flatnonzero((played < 0) & ~skipped & (local > tempo / 3)):
        room = 0.4 * local[row] * min(steps[row], beat[row] - beat[row - 1] if beat[row] else np.inf)
        if local[row] > _PAUSE * tempo:
            # The pause may lie on either side, so the note is due in tempo from one of its neighbours.
            sides = rows[np.searchsorted(rows, row) + np.array([-1, 0])]
            between = np.arange(played[sides[0]] + 1, played[sides[1]])
            written = between[
                keys.bottom[between] & (keys.performance.pitch[between] == bass.pitch[row] + shift)
            ]
            if len(written) == 1:  # or on both sides
                times[row] = onset[written[0]]
                continue
            options = np.append(times[sides] + tempo * (beat[row] - beat[sides]), due[row])
            after = np.searchsorted(onset, options).clip(1, len(onset) - 1)
            due[row] = options[np.abs(onset[[after - 1, after]] - options).min(axis=0).argmin()]
            room *= tempo / local[row]
        near = onset[slice(*np.searchsorted(onset, (due[row] - room, due[row] + room)))]
        if len(near):
            times[row] = near[np.abs(near - due[row]).argmin()]
        elif rows[0] < row < rows[-1]:
            times[row] = due[row]
    return times


def _with_slips(pitch: Ints, keys: Keys, found: Ints, times: NDArray[np.float64]) -> Ints:
    """A neighbouring key at the bottom of its chord stands for a missing bass note."""
    played, performance = found.copy(), keys.performance
    following = np.minimum.accumulate(np.where(found >= 0, found, len(performance))[::-1])[::-1]
    latest = -1
    for row in np.flatnonzero(~np.isnan(times)):
        if found[row] < 0:
            first, last = np.searchsorted(performance.onset, times[row] + TOGETHER * np.array([-3, 3]))
            notes = np.arange(max(first, latest + 1), min(last, following[row]))
            notes = notes[keys.lowest[notes] & (np.abs(performance.pitch[notes] - pitch[row]) <= _SLIP)]
            if len(notes):
                played[row] = notes[np.abs(performance.onset[notes] - times[row]).argmin()]
        latest = max(latest, played[row])
    return played


def _warnings(
    shift: int, skipped: NDArray[np.bool_], missing: NDArray[np.bool_], wrong: NDArray[np.bool_]
) -> tuple[str, ...]:
    warnings = []
    if shift:
        size = f"{abs(shift)} semitone{'s' * (abs(shift) > 1)}"
        warnings.append(f"The take sounds {size} {'above' if shift > 0 else 'below'} the score.")
    for which, what in (
        (skipped, "in repeats that were not taken"),
        (missing, "not played"),
        (wrong, "played on a neighbouring key"),
    ):
        if which.any():
            warnings.append(f"Bass notes {what}: {which.sum():,} of {len(which):,}.")
    return tuple(warnings)
