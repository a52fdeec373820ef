"""Everything that an operator can set. Each field is read from the variable PIANOPRINT_<FIELD>."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from pianoprint.errors import InputError
from pianoprint.limits import Limits

PREFIX = "PIANOPRINT_"
MIB = 2**20
SHORTEST_KEY = 32
SERVICES = ("cleanup", "features", "models", "charts", "transcription")  # each has a field NAME_url
OPTIONAL_SERVICES = ("charts", "transcription")  # a cluster may do without these, and what they answer
SECRETS = ("admin_key", "service_token")


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    home: Path = Field(
        default_factory=lambda: user_data_path("pianoprint", appauthor=False),
        description="The folder that holds all state.",
    )
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=3000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="Names that clients may call the server by, besides its own address."
    )
    max_requests: int = Field(default=128, ge=1, description="Uploads in hand at once.")
    max_large_requests: int = Field(default=32, ge=1, description="Of those, files over 256 KiB.")
    max_audio_requests: int = Field(default=16, ge=1, description="Of those, audio files.")
    model_threads: int = Field(default=0, ge=0, description="Cores for one attribution; 0 is all.")
    upload_timeout: float = Field(default=30, gt=0, description="Seconds that an upload may stall.")
    redis_url: str | None = Field(default=None, repr=False, description="Holds the cache and the queue.")
    cache_bytes: int = Field(default=32 * MIB, ge=0, description="The size of the cache in memory.")
    cache_seconds: int = Field(default=24 * 3600, ge=1, description="How long Redis keeps an answer.")

    database_url: str | None = Field(default=None, repr=False, description="PostgreSQL, for the job records.")
    serve_worker: bool = Field(default=True, description="Whether the server runs a CPU worker itself.")
    job_lease_seconds: float = Field(
        default=15, ge=2, allow_inf_nan=False, description="Silence after which a worker counts as dead."
    )
    max_queued_jobs: int = Field(default=1000, ge=1, description="Waiting jobs, past which more are refused.")
    job_max_attempts: int = Field(default=5, ge=1, description="Crashes after which a job has failed.")

    admin_key: SecretStr | None = Field(default=None, description="An admin key that is not stored.")
    rate_limit: int = Field(
        default=6000, ge=1, description="Requests a minute, for a key that sets no other."
    )
    storage_bytes: int = Field(default=50 * 1024 * MIB, ge=1, description="The most that users may store.")
    archive_roots: Annotated[tuple[Path, ...], NoDecode] = Field(
        default=(), description="Folders from which a batch may be read in place, over HTTP."
    )
    retention_days: float | None = Field(
        default=None, gt=0, allow_inf_nan=False, description="How long ended jobs and batches are kept."
    )
    webhook_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="The addresses that webhooks may be sent to."
    )

    cleanup_url: str | None = Field(default=None, description="The cleanup service, where it runs apart.")
    features_url: str | None = Field(default=None, description="The features service, where it runs apart.")
    models_url: str | None = Field(default=None, description="The models service, where it runs apart.")
    charts_url: str | None = Field(default=None, description="The charts service, where it runs apart.")
    transcription_url: str | None = Field(default=None, description="The same for the transcription service.")
    service_token: SecretStr | None = Field(default=None, description="Shared by gateway and services.")
    service_timeout: float = Field(
        default=10, ge=1, allow_inf_nan=False, description="Silence after which a service counts as down."
    )
    metrics_port: int | None = Field(
        default=None, ge=1, le=65535, description="Serves /metrics, with no key."
    )
    worker_port: int | None = Field(default=None, ge=1, le=65535, description="Serves a worker's probes.")
    log_format: Literal["json", "text"] | None = Field(default=None, description="Else text on a terminal.")

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("allowed_hosts", "webhook_hosts", mode="before")
    @classmethod
    def _split(cls, hosts: object) -> object:
        return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator("archive_roots", mode="before")
    @classmethod
    def _split_folders(cls, folders: Iterable[str | Path] | str) -> list[Path]:
        listed = folders.split(os.pathsep) if isinstance(folders, str) else folders  # a path may hold a comma
        roots = [Path(folder).expanduser() for folder in listed if folder]
        if not all(root.is_absolute() for root in roots):
            raise ValueError(f"each folder must be an absolute path, with {os.pathsep} between them")
        return roots

    @field_validator("admin_key")
    @classmethod
    def _hard_to_guess(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()  # a secret made from a file often ends in a newline
        if len(text) < SHORTEST_KEY or not re.fullmatch("[!-~]+", text):
            advice = 'such as "openssl rand -hex 32" prints'
            raise ValueError(f"it must be {SHORTEST_KEY} or more ASCII characters without spaces, {advice}")
        return SecretStr(text)

    @field_validator("service_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        if not re.fullmatch("[!-~]+", text := token.get_secret_value().strip()):
            raise ValueError("it must be ASCII characters without spaces")
        return SecretStr(text)

    @field_validator(*(f"{name}_url" for name in SERVICES))
    @classmethod
    def _service_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        url = url.strip().rstrip("/")
        if not re.fullmatch(r"https?://[^\s@?#/]+(/[^\s@?#]*)?", url, re.I) or urlsplit(url).port == 0:
            raise ValueError("it must be like http://models:3000, with no password")
        return url

    @field_validator("redis_url")
    @classmethod
    def _redis_scheme(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it must start with redis://, rediss:// or unix://")
        return url

    @field_validator("database_url")
    @classmethod
    def _database_scheme(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
            raise ValueError("it must start with postgresql://, or be unset for SQLite")
        return url

    @property
    def sqlite_file(self) -> Path | None:
        """Where the job records are, unless they are in PostgreSQL."""
        return None if self.database_url else self.home / "jobs.sqlite"

    def service_urls(self) -> dict[str, str]:
        """Where each service is. Empty where they all run in the gateway's own process."""
        urls = {name: url for name in SERVICES if (url := getattr(self, f"{name}_url"))}
        missing = [
            f"{PREFIX}{name.upper()}_URL" for name in SERVICES if name not in (*urls, *OPTIONAL_SERVICES)
        ]
        if urls and missing:
            advice = "or unset the other services' URLs to run them all in one process"
            raise InputError(f"Set {' and '.join(missing)} too, {advice}.", "setting")
        return urls

    def variables(self) -> dict[str, str]:
        """The environment from which another service or process would read these same settings.

        The admin key and the service token are blanked, since only a server has any use for them.
        """
        values = dict(self) | {"archive_roots": os.pathsep.join(map(str, self.archive_roots))}
        values |= {name: ",".join(value) for name, value in values.items() if isinstance(value, tuple)}
        values |= dict.fromkeys(SECRETS)
        return {PREFIX + name.upper(): "" if value is None else str(value) for name, value in values.items()}


def read_settings(**overrides: object) -> Settings:
    """Read the environment, and name the variable when one is wrong. Overrides of None are ignored."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        # An address may hold a password.
        value = "" if name.endswith(("_url", "_key", "_token")) else f"={fault['input']}"
        why = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{PREFIX}{name.upper()}{value} cannot be used: {why}.", "setting") from None
