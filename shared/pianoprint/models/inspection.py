"""What a model's files must pass before a name may point at them. They may come from anyone."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np

from pianoprint.io.stored_names import is_name
from pianoprint.models.folder import MANIFEST, ModelFolder, damaged

LARGEST_MODEL = 2**30  # bytes, with its arrays unpacked
SUFFIXES = (".onnx", ".npz", ".json", ".txt", ".md")
MOST_GRAPHS = 16  # each has its own bound on time
_REFUSED_OPERATORS = {"EPContext": "load another file", "Loop": "run without end"}


def check_file_names(folder: ModelFolder) -> None:
    names = [MANIFEST, *folder.manifest.checksums]
    for name in names:
        if not is_name(name) or not name.endswith(SUFFIXES):
            raise damaged(f'a model may hold only plain {", ".join(SUFFIXES)} files, not "{name[:100]}"')
    if len({name.lower() for name in names}) < len(names):
        raise damaged("two of its files have one name")


def check_files(folder: ModelFolder) -> None:
    """Refuse files that are altered or unsafe."""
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
