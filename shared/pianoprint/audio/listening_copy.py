"""A small copy of a recording to listen to, in step with its notes: mono Ogg Opus, 14 MB an hour."""

import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE
from pianoprint.io import disk
from pianoprint.io.permissions import private_folder

_BIT_RATE = 32_000
_OPUS_RATE = 24_000
_OPTIONS = {"compression_level": "0", "vbr": "constrained", "frame_duration": "60"}  # the cheapest to encode


def copied(blocks: Iterable[Floats], path: Path) -> Iterator[Floats]:
    """Pass mono blocks on, and write them to `path`, which appears only after the last one."""
    draft = private_folder(path.parent) / f".{uuid.uuid4().hex}.part"
    try:
        with disk.saving("the listening copy"):
            with draft.open("wb") as file, av.open(file, "w", "ogg") as container:
                stream = container.add_stream(
                    "libopus", _OPUS_RATE, _OPTIONS, layout="mono", bit_rate=_BIT_RATE
                )
                count = 0
                for block in blocks:
                    frame = av.AudioFrame.from_ndarray(
                        block.clip(-1, 1)[None].astype(np.float32), "flt", "mono"
                    )
                    frame.sample_rate, frame.pts = RATE, count
                    container.mux(stream.encode(frame))
                    count += len(block)
                    yield block
                container.mux(stream.encode(None))
            disk.move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
