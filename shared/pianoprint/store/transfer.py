"""A model as one zip, to carry it to another installation."""

from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pianoprint.errors import InputError, LimitError
from pianoprint.io.files import is_litter
from pianoprint.io.zips import member_parts, open_zip, read_member
from pianoprint.limits import Limits
from pianoprint.models.folder import MANIFEST, ModelFolder, damaged
from pianoprint.models.inspection import LARGEST_MODEL, check_file_names
from pianoprint.settings import Settings
from pianoprint.store.quota import check_room

LARGEST_MANIFEST = 16 * 2**20  # bytes


def pack(folder: ModelFolder, out: IO[bytes]) -> None:
    """The same version always gives the same bytes."""
    with ZipFile(out, "w") as archive:
        for name in (MANIFEST, *folder.manifest.checksums):
            member = ZipInfo(name)
            member.external_attr = 0o644 << 16
            data = (folder.path / name).read_bytes() if name == MANIFEST else folder.read(name)
            archive.writestr(member, data, ZIP_DEFLATED, 1)


def unpack(path: Path, into: Path, *, limits: Limits) -> None:
    """Write the manifest and the files that it lists, as plain files, and nothing else in the zip.

    Where `limits` are the settings, their quota holds too.
    """
    with open_zip(path, limits=limits) as archive:
        members = {member_parts(member): member for member in archive.infolist()}
        manifests = [p for p in members if p[-1:] == (MANIFEST,) and not any(map(is_litter, p))]
        if len(manifests) != 1:
            raise InputError(
                f"This zip is not one model: it holds {len(manifests)} files called {MANIFEST}. "
                "Use a zip from `pianoprint models export`.",
                "not-a-model",
            )
        [manifest] = manifests
        if members[manifest].file_size > LARGEST_MANIFEST:
            raise damaged(f"its {MANIFEST} is over {LARGEST_MANIFEST:,} bytes")
        if (size := sum(member.file_size for member in members.values())) > LARGEST_MODEL:
            message = (
                f"This zip unpacks to more than {LARGEST_MODEL:,} bytes, the most that a model may take."
            )
            raise LimitError(f"{message} Check that it is the right file.", "zip-too-large")
        if isinstance(limits, Settings):
            check_room(limits, size)
        (into / MANIFEST).write_bytes(read_member(archive, members[manifest]))
        folder = ModelFolder.open(into)
        check_file_names(folder)
        for name in folder.manifest.checksums:
            if member := members.get((*manifest[:-1], name)):
                (into / name).write_bytes(read_member(archive, member))
