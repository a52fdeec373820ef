"""A model as an immutable folder: a manifest, ONNX graphs and plain arrays."""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.errors import InputError
from pianoprint.models.manifest import FORMAT_VERSION, Manifest

MANIFEST = "manifest.json"
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest
    version: str  # a hash of the manifest, and so, through its checksums, of every file

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            text = (path / MANIFEST).read_bytes()
            stored = json.loads(text)["format_version"]
            if stored > FORMAT_VERSION:
                raise InputError(
                    f"This model has format {stored}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade pianoprint.",
                    "damaged-model",
                )
            manifest = Manifest.model_validate_json(text)
        except InputError:
            raise
        except (OSError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise damaged(f"its {MANIFEST} is missing or cannot be read") from error
        return cls(path, manifest, hashlib.sha256(text).hexdigest()[:12])

    def has(self, name: str) -> bool:
        return name in self.manifest.checksums

    def read(self, name: str) -> bytes:
        """One file's bytes, checked against the manifest."""
        if not self.has(name) or Path(name).name != name or "\0" in name:
            raise damaged(f'it has no file "{name[:100]}"')
        try:
            data = (self.path / name).read_bytes()
        except OSError as error:
            raise damaged(f'"{name[:100]}" cannot be read ({error.strerror})') from error
        if hashlib.sha256(data).hexdigest() != self.manifest.checksums[name]:
            raise damaged(f'"{name}" does not match its checksum')
        return data

    def verified(self) -> Self:
        for name in self.manifest.checksums:
            self.read(name)
        return self

    def arrays(self, name: str) -> Arrays:
        with np.load(io.BytesIO(self.read(name)), allow_pickle=False) as file:
            return dict(file)


def damaged(why: str) -> InputError:
    return InputError(f"The model is damaged: {why}. Train or import it again.", "damaged-model")


@contextmanager
def running() -> Iterator[None]:
    """Whatever goes wrong in a model's own files is damage. NumPy and ONNX Runtime share no error class."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise damaged(f"it does not run ({type(error).__name__}: {str(error)[:200]})") from error


def array_bytes(arrays: Arrays) -> bytes:
    """The content of an `.npz` file."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def write_model(path: Path, manifest: Manifest, files: Mapping[str, bytes]) -> ModelFolder:
    """Write a new folder. The manifest goes last, so an unfinished folder is not a model."""
    path.mkdir(parents=True)
    for name, data in files.items():
        (path / name).write_bytes(data)
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(files.items())}
    text = manifest.model_copy(update={"checksums": checksums}).model_dump_json(indent=1)
    (path / MANIFEST).write_bytes(text.encode() + b"\n")
    return ModelFolder.open(path)
