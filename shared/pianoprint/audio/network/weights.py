"""transkun's trained weights, read from its own package without torch and without unpickling."""

import hashlib
import io
import pickletools
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np

from pianoprint.arrays import Singles
from pianoprint.errors import InputError

VERSION = "2.0.1"
CHECKPOINT = "transkun/pretrained/2.0.pt"
SHA256 = "50a80010effc2a59ffcd068a95cd2b29bd7f23a27a3515bc3ccd209c89a3d44c"
INSTALL = f"pip install --no-deps transkun=={VERSION}"

Weights = dict[str, Singles]


def read_weights() -> Weights:
    """Every tensor of the checkpoint, under its name there."""
    with zipfile.ZipFile(io.BytesIO(_checkpoint())) as archive:
        return {
            name: np.frombuffer(archive.read(f"2.0/data/{member}"), "<f4").reshape(shape)
            for name, member, shape in _tensors(archive.read("2.0/data.pkl"))
        }


def _checkpoint() -> bytes:
    try:
        data = Path(str(metadata.distribution("transkun").locate_file(CHECKPOINT))).read_bytes()
    except (metadata.PackageNotFoundError, FileNotFoundError):
        raise InputError(
            f"Audio needs transkun's weights, which are not installed. Run `{INSTALL}`.", "not_installed"
        ) from None
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise InputError(
            f"The installed weights are not transkun {VERSION}'s. Run `{INSTALL} --force-reinstall`.",
            "not_installed",
        )
    return data


def _tensors(index: bytes) -> Iterator[tuple[str, str, list[int]]]:
    """The name, zip member and shape of each tensor, from the literals of the pickle, which is never run.

    This relies on the layout of the pinned file, where every tensor is float32 and fills a member of its own.
    """
    name = member = ""
    steps = pickletools.genops(index)
    for code, value, _ in steps:
        if code.name == "BINUNICODE" and isinstance(value, str):
            if value.isdigit():
                member = value
            elif "." in value:
                name = value
        elif code.name == "BINPERSID":
            numbers = []  # the offset in the member, and then the shape
            for inner, number, _ in steps:
                if inner.name.startswith("TUPLE"):
                    break
                if isinstance(number, int):
                    numbers.append(number)
            yield name, member, numbers[1:]
