"""What a model must pass before a name may point at it. Its files may come from anyone."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import USAGE, PerformerModel
from pianoprint.io.stored_names import is_name
from pianoprint.models.family import Family, start_model
from pianoprint.models.folder import MANIFEST, ModelFolder, damaged, running
from pianoprint.names import name_key
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.performance.writing import write_midi

if TYPE_CHECKING:
    from pianoprint.charts.model import ChartModel
    from pianoprint.continuo.model import PlayerModel

LARGEST_MODEL = 2**30  # bytes, with its arrays unpacked
SUFFIXES = (".onnx", ".npz", ".json", ".txt", ".md")
MOST_GRAPHS = 16  # each has its own bound on time
_REFUSED_OPERATORS = {"EPContext": "load another file", "Loop": "run without end"}


def inspect_model(name: str, folder: ModelFolder) -> None:
    """Refuse a model whose files are altered or unsafe, or that cannot do its job."""
    with running():
        _check_files(folder)
        family = folder.manifest.family
        _TRIALS[family](start_model(family, name, folder, threads=1))


def check_file_names(folder: ModelFolder) -> None:
    names = [MANIFEST, *folder.manifest.checksums]
    for name in names:
        if not is_name(name) or not name.endswith(SUFFIXES):
            raise damaged(f'a model may hold only plain {", ".join(SUFFIXES)} files, not "{name[:100]}"')
    if len({name.lower() for name in names}) < len(names):
        raise damaged("two of its files have one name")


def _check_files(folder: ModelFolder) -> None:
    check_file_names(folder)
    room = LARGEST_MODEL
    graphs = [
        name for name in folder.manifest.checksums if name.endswith(".onnx") or name.startswith("tower-")
    ]
    if len(graphs) > MOST_GRAPHS:
        raise damaged(f"it has {len(graphs):,} graphs, and a model may have {MOST_GRAPHS}")
    for name in folder.manifest.checksums:
        data = folder.read(name)
        if name in graphs:
            _check_graph(name, data)
        elif name.endswith(".npz"):
            room -= _check_arrays(name, data, room)


def _check_arrays(name: str, data: bytes, room: int) -> int:
    """Their size when unpacked."""
    with ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        if size > room or any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise damaged(f'"{name}" could unpack to more than {LARGEST_MODEL:,} bytes')
        for member in members:
            with archive.open(member) as file:
                first = np.lib.format.read_magic(file) == (1, 0)
                read_header = (
                    np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
                )
                shape, _, dtype = read_header(file)
            if dtype.hasobject:
                raise damaged(f'"{name}" holds pickled objects, which are never loaded')
            if math.prod(shape) * dtype.itemsize > member.file_size:
                raise damaged(f'an array in "{name}" is shorter than its shape says')
    return size


def _check_graph(name: str, data: bytes) -> None:
    """ONNX Runtime would read a tensor's external data from the server's own disk."""
    import onnx

    if data[4:8] == b"ORTM":
        raise damaged(f'"{name}" is in ONNX Runtime\'s own format, not ONNX')
    for part in _parts(onnx.load_model_from_string(data)):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise damaged(f'"{name}" keeps its weights in another file (ONNX external data)')
        if isinstance(part, onnx.NodeProto) and (risk := _REFUSED_OPERATORS.get(part.op_type)):
            raise damaged(f'"{name}" has an operator that could {risk}')


def _parts(message: Any) -> Iterator[Any]:
    """A Protocol Buffers message and every message within it: subgraphs, functions and attributes too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if isinstance(value, Sequence) else [value]:
                yield from _parts(inner)


def _try_attributing(model: PerformerModel) -> None:
    _check_names(model.performers)
    for grid in (0.001, 0.1):  # some scorers have a part for each fidelity
        probe = _probe(grid)
        evidence, heard = Hearing.of(probe.struck, model.scorer).together()
        scores, cues = model.scorer.score(evidence)
        if scores.shape[1:] != (len(model.performers),):
            raise damaged(f"it names {len(model.performers)} performers, but scores {scores.shape[-1]}")
        with np.errstate(all="ignore"):
            certainty = model.calibration.certainty(scores, scores.argmax(axis=1), heard, cues)
        if not (np.isfinite(scores).all() and np.isfinite(certainty).all()):
            raise damaged("its scores are not numbers")
        attribute_recording(probe, model)
    if model.folder.has(USAGE):
        _ = model.usage
    _ = model.companions


def _try_analysing(model: "ChartModel") -> None:
    from pianoprint.charts.analysis import analyse
    from pianoprint.charts.atlas import maps_of
    from pianoprint.charts.chart import Bar, Chart, Chord

    chart = Chart("Trial", tuple(Bar(((0.0, Chord(5 * n % 12, "7", 0b10010010001)),)) for n in range(12)))
    said = model.predict([chart])
    parts: list[Any] = [said.year, *said.probabilities.values(), *said.descriptors.values()]
    if not all(part is None or np.isfinite(part).all() for part in parts):
        raise damaged("its scores are not numbers")
    list(analyse([chart], model))
    maps_of(model)


def _try_naming(model: "PlayerModel") -> None:
    from pianoprint.continuo.take import BassLine, Take

    _check_names(model.players)
    notes = _probe(0.001).struck
    each = np.arange(len(notes))
    first, labels = each[::4], ("1",) * len(each[::4])
    bass = BassLine(labels, first / 4, np.ones(len(first)), notes.pitch[first].astype(np.int64), labels)
    for piece in (None, *range(len(model.layout.pieces))):
        chances, _ = model.predict(Take(bass, notes, each // 4, first), piece)
        if chances.shape != (len(model.players),) or not np.isfinite(chances).all():
            raise damaged("it does not give a number for each player")


def _check_names(names: Sequence[str]) -> None:
    if len(set(map(name_key, names))) < max(len(names), 2):
        raise damaged("it needs two performers or more, each named once")


_TRIALS: dict[Family, Callable[[Any], None]] = {
    "performers": _try_attributing,
    "charts": _try_analysing,
    "continuo": _try_naming,
}


def _probe(grid: float) -> Recording:
    """A minute of random notes."""
    random = np.random.default_rng(0)
    onset = np.rint(np.cumsum(random.uniform(0, 0.3, 400)) / grid) * grid
    rows = (onset, onset + 0.2, random.integers(40, 90, 400), random.integers(40, 100, 400))
    return read_recording(write_midi(Performance.from_rows(np.column_stack(rows))))
