"""The stored keys, and the browser sessions that they opened. Only hashes of the secrets are kept."""

import secrets
import unicodedata

from sqlalchemy import delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from pianoprint.archive.access.caller import OPERATOR, OWNER, RETENTION, SCOPES, Caller, digest, new_secret
from pianoprint.archive.access.key import Key, KeyRequest, NewKey
from pianoprint.archive.access.schema import api_keys, sessions
from pianoprint.archive.database.connection import Database
from pianoprint.errors import InputError, NotFoundError

LONGEST_NAME = 100
BUILT_IN = (OPERATOR, OWNER, RETENTION.name, "local")  # stored decisions name "local" as their reviewer
MOST_SESSIONS = 100  # for each key, since every server holds them all in memory


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, asked: KeyRequest) -> NewKey:
        name = _tidy(asked.name)
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
            advice = f"Give it 1 to {LONGEST_NAME} characters, such as its holder's name."
            raise InputError(f"A key cannot be named {asked.name!r:.120}. {advice}", "name")
        if name.casefold() in BUILT_IN:
            raise InputError(f'The name "{name}" stands for a built-in caller. Choose another.', "name")
        secret = new_secret()
        scopes = [scope for scope in SCOPES if scope in asked.scopes]
        row = {"id": secrets.token_hex(6), "name": name, "scopes": scopes, "rate_limit": asked.rate_limit}
        try:
            with self._database.transaction() as (connection, now):
                hidden = {"live_name": name.casefold(), "digest": digest(secret)}
                connection.execute(insert(api_keys).values(**row, **hidden, created=now))
        except IntegrityError:
            advice = "Revoke it first, or choose another name."
            raise InputError(f'There is already a key named "{name}". {advice}', "name-taken") from None
        return NewKey.model_validate({**row, "created": now, "key": secret})

    def list(self) -> list[Key]:
        """Oldest first, revoked ones included."""
        with self._database.transaction() as (connection, _):
            rows = connection.execute(select(api_keys).order_by(api_keys.c.created))
            return [Key.model_validate(row, from_attributes=True) for row in rows]

    def revoke(self, which: str) -> Key:
        """Revoke the key with this id or name. Its row stays, so that the server goes on asking for keys."""
        key = self._find(which)
        with self._database.transaction() as (connection, now):
            live = update(api_keys).where(api_keys.c.id == key.id, api_keys.c.revoked.is_(None))
            connection.execute(live.values(revoked=now, live_name=None))
            connection.execute(delete(sessions).where(sessions.c.key_id == key.id))
        return key

    def suspend_all(self) -> None:
        """Stop every key until it is resumed, and end every session."""
        with self._database.transaction() as (connection, now):
            connection.execute(update(api_keys).where(api_keys.c.revoked.is_(None)).values(suspended=now))
            connection.execute(delete(sessions))

    def resume(self, which: str) -> Key:
        key = self._find(which)
        if key.revoked:
            raise InputError(f'The key "{key.name}" was revoked. Add a new one.', "revoked")
        with self._database.transaction() as (connection, _):
            connection.execute(update(api_keys).where(api_keys.c.id == key.id).values(suspended=None))
        return key

    def _find(self, which: str) -> Key:
        name = _tidy(which).casefold()
        found = [key for key in self.list() if name in (key.id, key.name.casefold())]
        if not found:
            # Not quoted: someone may have pasted the secret here.
            raise NotFoundError('No key has that id or name. "pianoprint keys list" shows them.', "key")
        return max(found, key=lambda key: (key.id == name, key.created))

    def reset(self) -> None:
        """Forget every key, as if none had been set up."""
        with self._database.transaction() as (connection, _):
            connection.execute(delete(api_keys))
            connection.execute(delete(sessions))

    def open_session(self, caller: Caller, *, seconds: float) -> str:
        token = secrets.token_urlsafe(32)
        with self._database.transaction() as (connection, now):
            row = {"digest": digest(token), "key_id": caller.id, "expires": now + seconds}
            connection.execute(insert(sessions).values(row))
            theirs = select(sessions.c.digest).where(sessions.c.key_id == caller.id)
            surplus = theirs.order_by(sessions.c.expires.desc()).offset(MOST_SESSIONS)
            connection.execute(
                delete(sessions).where(sessions.c.digest.in_(surplus) | (sessions.c.expires < now))
            )
        return token

    def close_session(self, token: str) -> None:
        with self._database.transaction() as (connection, _):
            connection.execute(delete(sessions).where(sessions.c.digest == digest(token)))

    def holders(self) -> tuple[bool, dict[str, Caller], dict[str, str]]:
        """Whether any key was ever set up, the holder of each live key, and the key id of each session.

        Both are listed by digest.
        """
        with self._database.transaction() as (connection, now):
            keys = connection.execute(select(api_keys)).all()
            signed_in = connection.execute(select(sessions).where(sessions.c.expires > now)).all()
        live = {
            key.digest: Caller(key.name, frozenset(key.scopes), key.id, key.rate_limit)
            for key in keys
            if key.revoked is None and key.suspended is None
        }
        return bool(keys), live, {session.digest: session.key_id for session in signed_in}


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
