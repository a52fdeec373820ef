"""How long a WAV file is, from its first bytes, so that a long one is refused before gigabytes have come."""

import struct

PLAIN_SAMPLES = (1, 3, 0xFFFE)  # integers, floats, and the extensible header that 24-bit files use


def least_seconds(head: bytes, size: int) -> float:
    """For a file of at least `size` bytes that begins with `head`. It is 0 where the header does not tell.

    >>> fmt = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 1, 8000, 16000, 2, 16)
    >>> head = b"RIFF....WAVE" + fmt + b"data" + struct.pack("<I", 160_000)
    >>> least_seconds(head, 44 + 32_000), least_seconds(head, 10**9), least_seconds(b"fLaC", 10**9)
    (2.0, 10.0, 0.0)
    """
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:12] != b"WAVE":
        return 0.0
    place, bytes_a_second = 12, 0
    while place + 8 <= len(head):
        name, length = struct.unpack_from("<4sI", head, place)
        place += 8
        if name == b"fmt " and place + 16 <= len(head):
            kind, _, rate, _, frame, _ = struct.unpack_from("<HHIIHH", head, place)
            bytes_a_second = rate * frame if kind in PLAIN_SAMPLES else 0
        elif name == b"data":
            # A file that was cut short, or is RF64, declares more than it has.
            return float(min(length, size - place) / bytes_a_second) if bytes_a_second else 0.0
        place += length + length % 2
    return 0.0
