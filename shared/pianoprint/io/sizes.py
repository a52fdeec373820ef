"""How many bytes each kind of file may have, and the refusal of one that has more."""

from typing import Literal

from pianoprint.errors import LimitError
from pianoprint.limits import DEFAULT_LIMITS, Limits

Kind = Literal["midi", "audio", "chart", "zip", "table"]
TABLE_BYTES = 32 * 2**20  # the other kinds have a setting each


def most_bytes(limits: Limits, kind: Kind) -> int:
    return TABLE_BYTES if kind == "table" else int(getattr(limits, f"max_{kind}_bytes"))


def check_size(
    size: int,
    limits: Limits = DEFAULT_LIMITS,
    kind: Kind = "midi",
    *,
    what: str = "this file",
    cause: str = "too-large",
) -> None:
    if size > (most := most_bytes(limits, kind)):
        advice = (
            "Split it." if kind == "table" else f"Split it, or raise PIANOPRINT_MAX_{kind.upper()}_BYTES."
        )
        raise LimitError(f"{what} is larger than the limit of {most:,} bytes. {advice}", cause)
