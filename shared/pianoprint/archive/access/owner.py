"""The owner's key: an admin key in a file, held by whoever can read the home folder."""

import secrets
from pathlib import Path

from pianoprint.archive.access.caller import new_secret
from pianoprint.io import disk


def key_file(home: Path) -> Path:
    return home / "keys" / "owner.key"


def read_owner_key(home: Path) -> str | None:
    try:
        return key_file(home).read_text().strip() or None
    except (FileNotFoundError, NotADirectoryError):
        return None


def make_owner_key(home: Path, *, renew: bool = False) -> str:
    """The key, made if there is none. Servers that start together on one home get the same."""
    file = key_file(home)
    with disk.saving("the owner's key"), disk.locked(file.parent):
        if not renew and (key := read_owner_key(home)):
            return key
        draft = file.with_name(f".{secrets.token_hex(8)}.part")
        draft.touch(0o600)  # even where a group shares the home folder
        disk.write_synced(draft, f"{(key := new_secret())}\n".encode())
        disk.move(draft, file)
        return key


def sign_in_link(url: str, key: str) -> str:
    """A browser sends no fragment, so the key reaches no access log."""
    return f"{url.rstrip('/')}/#key={key}"
