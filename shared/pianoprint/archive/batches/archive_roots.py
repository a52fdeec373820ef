"""Reading an archive's files where they lie, and only under the folders that the operator allows."""

import errno
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from pianoprint.errors import InputError
from pianoprint.io.files import as_input_error

SETTING = "PIANOPRINT_ARCHIVE_ROOTS"
_PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY)  # on Linux, it needs no right to list the folder

Roots = Sequence[Path] | None  # None for the command line, whose user may read what the system lets her


def real_path(path: Path, roots: Roots) -> Path:
    """The path without links. One outside the roots gets the same refusal whether or not it exists."""
    real = Path(os.path.realpath(path))
    if roots is None or any(real.is_relative_to(os.path.realpath(root)) for root in roots):
        return real
    advice = f"Ask the server's operator to add its folder to {SETTING}, or send a zip."
    raise InputError(f"this leads outside the folders that the server may read. {advice}", "outside-roots")


def allowed_folder(name: str, roots: Sequence[Path]) -> Path:
    """The folder that a client names."""
    if "\0" in name or not Path(name).is_absolute():
        raise InputError("folder must be a whole path on the server, such as /mnt/tapes/box1.", "parameter")
    try:
        if not (folder := real_path(Path(name), roots)).is_dir():
            raise InputError("the server has no such folder. Check the path.", "no-file")
    except (InputError, OSError) as error:
        raise InputError(f"{name[:200]}: {(fault := as_input_error(error))}", fault.cause) from None
    return folder


def open_original(real: Path) -> IO[bytes]:
    """Open a `real_path` for reading. A link that has since been put anywhere along it is not followed."""
    try:
        descriptor = os.open(real.anchor, _PASS_THROUGH)
        for left, part in reversed(list(enumerate(real.parts[:0:-1]))):
            # Without O_NONBLOCK, opening a named pipe would wait for good.
            how = _PASS_THROUGH | os.O_DIRECTORY if left else os.O_RDONLY | os.O_NONBLOCK
            try:
                inner = os.open(part, how | os.O_NOFOLLOW, dir_fd=descriptor)
            finally:
                os.close(descriptor)
            descriptor = inner
    except OSError as error:
        if error.errno not in (errno.ELOOP, errno.ENOTDIR):
            raise as_input_error(error) from None
        message = "a link has taken the place of this file or its folder. Submit it again."
        raise InputError(message, "unreadable") from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise InputError("this is not an ordinary file. Put the recording in its place.", "unreadable")
    return os.fdopen(descriptor, "rb")
