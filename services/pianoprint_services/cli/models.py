"""pianoprint models"""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.model_card import flatten, say_card
from pianoprint_services.cli.output import plain, say, say_csv, say_json, say_table
from pianoprint_services.cli.records import say_records

if TYPE_CHECKING:
    from pianoprint.store.registry import Registry


@options.listing
def models() -> None:
    """List, show, promote, roll back, export, import and delete models."""


@models.command("list")
@options.output_format
def list_models(output_format: str) -> None:
    """List the models, as `pianoprint models` does."""
    from pianoprint.models.manifest import ModelSummary

    say_records(ModelSummary, _registry().summaries(), output_format)


@models.command()
@click.argument("name")
@options.output_format
def show(name: str, output_format: str) -> None:
    """Show a model's card: its figures, limits, performers and origin."""
    card = _registry().card(name)
    if output_format == "json":
        say_json(card)
    elif output_format == "csv":
        say_csv(("field", "value"), flatten(card.model_dump(mode="json")))
    else:
        say_card(card)


@models.command()
@click.argument("name")
@click.option("--changes", is_flag=True, help="List each change to the name instead.")
@options.output_format
def versions(name: str, changes: bool, output_format: str) -> None:
    """List a model's versions, newest first."""
    from pianoprint.store.history import Change, Version

    history = _registry().history(name)
    if changes:
        say_records(Change, history.changes, output_format)
    else:
        say_records(Version, history.versions, output_format)


@models.command()
@click.argument("name")
@click.argument("version", required=False)
@click.option("--to", metavar="NAME", help='Point this name at it, such as "default".')
def promote(name: str, version: str | None, to: str | None) -> None:
    """Make a version current, under its own name or another."""
    if version is None and to is None:
        raise click.UsageError("Give a VERSION to make current, or another name with --to.")
    _say_current(to or name, _registry().promote(name, version, to=to))


@models.command()
@click.argument("name")
def rollback(name: str) -> None:
    """Return to the version that was current before."""
    _say_current(name, _registry().roll_back(name))


@models.command()
@click.argument("name")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--version", metavar="VERSION", help="[default: the current one]")
def export(name: str, file: Path | None, version: str | None) -> None:
    """Save a model as a new zip, by default NAME-VERSION.zip."""
    from pianoprint.io import disk

    if file and (file.exists() or not file.parent.is_dir()):
        raise click.BadParameter("name a new file in a folder that exists.", param_hint="FILE")
    exported = _registry().export(name, packed := io.BytesIO(), version=version)
    file = file or Path(f"{name}-{exported}.zip")
    with disk.saving("the zip"):
        disk.replace_file(file, packed.getvalue())
    say(str(file))


@models.command("import")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, metavar="NAME", help="The name whose current version it becomes.")
def import_model(file: Path, name: str) -> None:
    """Check an exported model, a zip or its folder, and add it."""
    from pianoprint.settings import read_settings

    if file.is_dir():
        _say_current(name, _registry().publish(name, file, action="imported"))
    else:
        _say_current(name, _registry().import_zip(name, file, limits=read_settings()))


@models.command()
@click.argument("name")
@click.argument("version", required=False)
@options.yes
def delete(name: str, version: str | None, yes: bool) -> None:
    """Delete one version of a model, or all of them."""
    what = "every version" if version is None else f"version {version}"
    if not yes:
        click.confirm(plain(f'Delete {what} of "{name}" for good?'), abort=True, err=True)
    registry = _registry()
    registry.delete(name, version)
    kept = version is None and name.lower() in registry.names()
    say(f'Deleted {what} of "{name}"{" but the shipped one" * kept}.')


@models.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.output_format
def ids(file: Path | None, output_format: str) -> None:
    """Show your own URIs for performers, or replace them with a CSV of names and URIs."""
    from pianoprint.catalogue.identifiers import PerformerId, read_uris, store_uris, stored_uris
    from pianoprint.settings import read_settings

    home = read_settings().home
    if file:
        store_uris(home, read_uris(file.read_bytes(), source=str(file)))
    rows = list(stored_uris(home).items())
    if output_format == "table":  # a URI is of no use shortened
        say_table([("performer", "uri"), *rows], words=2)
    else:
        say_records(PerformerId, [PerformerId(performer=name, uri=uri) for name, uri in rows], output_format)


def _say_current(name: str, version: str) -> None:
    say(f'"{name}" is now version {version}.')


def _registry() -> Registry:
    from pianoprint.settings import read_settings
    from pianoprint.store.registry import Registry

    return Registry(read_settings().home)
