"""Attributing many files: on every core, in a stable order, one bad file failing alone."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pianoprint.attribution.attribute import attribute_recording, shortlist_of
from pianoprint.attribution.inputs import read_as_midi
from pianoprint.attribution.result import Result
from pianoprint.errors import InputError
from pianoprint.io.files import Source, find_recordings, is_audio_name
from pianoprint.parallel import cores, map_in_order
from pianoprint.performance.recording import read_recording
from pianoprint.settings import Settings, read_settings
from pianoprint.store.registry import Registry


class Collection:
    """Files to attribute. It has a length at once, and does the work as it is iterated.

    An unknown model or candidate is refused here, before any file is read. `skipped` names the files of
    folders and zips that are neither MIDI nor audio.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        *,
        model: str = "default",
        candidates: Sequence[str] = (),
        top: int = 5,
        settings: Settings | None = None,
        skipped: Iterable[str] = (),
    ) -> None:
        self.skipped = list(skipped)
        self._sources = list(sources)
        self._settings = settings or read_settings()
        self._top = top
        # A core for each file is faster than all the cores on each file in turn. Transcribing takes them all.
        self._workers = max(1, min(cores(), sum(not is_audio_name(source.name) for source in self._sources)))
        threads = 0 if self._workers == 1 else cores() // self._workers
        self.model = Registry(self._settings.home, threads=threads).load(model)
        places = shortlist_of(self.model, candidates).tolist() if candidates else []
        self.candidates = [self.model.performers[place] for place in places]

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[Result]:
        return map_in_order(
            self._attribute, read_as_midi(self._sources, limits=self._settings), self._workers
        )

    def _attribute(self, task: tuple[Source, bytes | InputError]) -> Result:
        source, data = task
        if isinstance(data, InputError):
            return Result(source.name, error=data)
        try:
            recording = read_recording(data, start=source.start, end=source.end, limits=self._settings)
            answer = attribute_recording(recording, self.model, candidates=self.candidates, top=self._top)
        except InputError as error:
            # A copy, because the traceback would keep the file's bytes and notes alive.
            return Result(source.name, error=type(error)(str(error), error.cause))
        return Result(source.name, answer)


def attribute_paths(
    paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str],
    *,
    model: str = "default",
    candidates: Sequence[str] = (),
    top: int = 5,
    start: float | None = None,
    end: float | None = None,
    settings: Settings | None = None,
) -> Collection:
    """Attribute the MIDI and audio in files, folders and zips. `start` and `end` are seconds in each file.

    >>> [result.error.cause for result in attribute_paths("no-such-folder")]
    ['no-file']
    """
    settings = settings or read_settings()
    found, others = find_recordings(
        [paths] if isinstance(paths, str | os.PathLike) else paths, limits=settings
    )
    sources = (replace(source, start=start, end=end) for source in found)
    skipped = (source.name for source in others)
    return Collection(
        sources, model=model, candidates=candidates, top=top, settings=settings, skipped=skipped
    )
