"""A backup cannot know which keys were revoked after it, so none works until the operator says so."""

import logging
from contextlib import closing

from pianoprint.archive.access.owner import make_owner_key, read_owner_key
from pianoprint.settings import Settings

MARK = "restored"  # a file that a restore leaves in the home folder

log = logging.getLogger(__name__)


def suspend_restored_keys(settings: Settings) -> None:
    """Call it before a process first uses the keys."""
    if not (mark := settings.home / MARK).exists():
        return
    from pianoprint.archive.access.keys import Keys  # late, so that a start needs no SQLAlchemy
    from pianoprint.archive.database.connection import Database

    with closing(Database(settings)) as database:
        Keys(database).suspend_all()
    if read_owner_key(settings.home):
        make_owner_key(settings.home, renew=True)
    mark.unlink(missing_ok=True)
    log.warning('The keys from the backup are suspended. "pianoprint keys resume NAME" lets one work again.')
