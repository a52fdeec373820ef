"""Models by name. A version is an immutable folder, and a name is a small file that points at one."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, ClassVar, Protocol, TypeVar, cast

from pianoprint.attribution.model import PerformerModel
from pianoprint.errors import InputError, NotFoundError
from pianoprint.families import family_named
from pianoprint.io import disk
from pianoprint.io.stored_names import check_name, is_name
from pianoprint.limits import Limits
from pianoprint.models.family import Family, check_family, check_model_family
from pianoprint.models.folder import MANIFEST, ModelFolder, damaged, running
from pianoprint.models.high import withheld
from pianoprint.models.inspection import check_files
from pianoprint.models.manifest import ModelCard, ModelSummary
from pianoprint.store.history import SHIPPED_VERSION, Action, History, Pointer, Version
from pianoprint.store.loaded import Loaded
from pianoprint.store.transfer import pack, unpack

SHIPPED = Path(__file__).parent.parent / "shipped"
MOST_LOADED = 8

Opened = TypeVar("Opened")
Model = TypeVar("Model", bound="_OfFamily")
log = logging.getLogger(__name__)


class _OfFamily(Protocol):
    family: ClassVar[Family]


class Registry:
    """Safe between threads and processes. `threads` is how many cores one attribution may use; 0 is all."""

    def __init__(self, home: Path, *, threads: int = 0, most_loaded: int = MOST_LOADED) -> None:
        self._root = home / "models"
        self._threads = threads
        self._loaded = Loaded[Any](most_loaded)

    def names(self) -> list[str]:
        shipped = {manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}")}
        return sorted(shipped | {path.stem for path in self._root.glob("names/*.json")})

    def folder(self, name: str) -> ModelFolder:
        """The version that the name answers with: the current one or, if that is damaged, the one before."""
        model = self.in_hand(name)
        return model.folder if model else self._newest(name, lambda _, folder: folder.verified())

    def in_hand(self, name: str) -> Any:
        """The loaded model, of any family, if the name still stands for it. It costs one stat."""
        return self._loaded.peek(name.lower(), self._stamp(name))

    def folder_of(self, name: str, family: Family) -> ModelFolder:
        folder = self.folder(name)
        check_model_family(name, folder.manifest.family, family)
        return folder

    def load(self, name: str) -> PerformerModel:
        return self.open(name, PerformerModel)

    def open(self, name: str, runner: type[Model]) -> Model:
        """A model of `runner`'s family. Costs one stat, unless the name has been pointed elsewhere."""

        def reload(held: Any) -> Any:
            def start(spelled: str, folder: ModelFolder) -> Any:
                if held and (held.name, held.version) == (spelled, folder.version):
                    return held
                check_model_family(spelled, folder.manifest.family, runner.family)
                with running():
                    return family_named(runner.family).load(spelled, folder.verified(), threads=self._threads)

            try:
                return self._newest(name, start)
            except InputError as error:
                if held is None or isinstance(error, NotFoundError) or error.cause == "wrong-family":
                    raise
                log.warning('Model "%s" goes on at version %s. %s', name, held.version, error)
                return held

        model = self._loaded.get(name.lower(), lambda: self._stamp(name), reload)
        check_model_family(model.name, model.folder.manifest.family, runner.family)
        return cast(Model, model)

    def summaries(self) -> list[ModelSummary]:
        summaries = []
        for name in self.names():
            try:
                card = self.card(name)
                summaries.append(
                    ModelSummary.model_validate(dict(card) | {"performers": len(card.performers)})
                )
            except NotFoundError:
                continue  # deleted just now
            except InputError as error:
                summaries.append(
                    ModelSummary(name=name, version="", kind="damaged", performers=0, description=str(error))
                )
        return summaries

    def card(self, name: str) -> ModelCard:
        folder = self.folder(name)
        with suppress(InputError):
            name = self._known(name).name
        card = folder.manifest.card.model_copy()
        card.limits = withheld(folder.manifest) + card.limits
        return ModelCard(
            name=name,
            version=folder.version,
            family=folder.manifest.family,
            **dict(folder.manifest),
            **dict(card),
        )

    def check_replacing(self, name: str, family: Family) -> None:
        """A name keeps its family, since whoever uses it would be refused from then on."""
        for reference in reversed(self._pointer(name).trail):
            try:
                found = self._open(name, reference).manifest.family
            except InputError:
                continue
            check_family(f'The name "{name}"', found, family, "Choose another name.")
            return

    def history(self, name: str) -> History:
        pointer = self._known(name)
        folders = {reference: self._intact(name, reference) for reference in pointer.versions}
        current = next((reference for reference in reversed(pointer.trail) if folders.get(reference)), None)
        added = {change.version: change.at for change in reversed(pointer.changes)}
        versions = [
            Version(
                version=folder.version if folder else reference,
                current=reference == current,
                shipped=reference == SHIPPED_VERSION,
                damaged=folder is None,
                added=None if reference == SHIPPED_VERSION else added.get(reference),
                performers=len(folder.manifest.performers) if folder else 0,
                description=folder.manifest.card.description if folder else "",
            )
            for reference, folder in reversed(folders.items())
        ]
        return History(name=pointer.name, versions=versions, changes=pointer.changes[::-1])

    def publish(self, name: str, folder: Path, *, action: Action = "published") -> str:
        """Check a copy of the model, make it the name's current version, and return that version."""
        check_name(name, "model")
        source = ModelFolder.open(folder)
        with disk.saving("the model"), disk.scratch(self._root) as scratch:
            (draft := scratch / "model").mkdir()
            for file in source.manifest.checksums:
                disk.write_synced(draft / file, source.read(file))
            disk.write_synced(draft / MANIFEST, (folder / MANIFEST).read_bytes())
            copy = ModelFolder.open(draft)
            family = family_named(copy.manifest.family)
            with running():
                check_files(copy)
                family.try_out(family.load(name, copy, threads=1))
            with self._changing(name) as pointer:
                self.check_replacing(name, copy.manifest.family)
                shipped = self._intact(name, SHIPPED_VERSION)
                reference = SHIPPED_VERSION if shipped and shipped.version == copy.version else copy.version
                if not self._intact(name, reference):
                    target = self._root / "versions" / reference
                    if repair := target.exists():
                        target.rename(scratch / "damaged")
                    disk.move(draft, target)
                    for path in self._root.glob("names/*.json") if repair else ():
                        path.touch()  # so that a server that has fallen back looks again
                pointer.point_at(reference, action)
        return copy.version

    def promote(self, name: str, version: str | None = None, *, to: str | None = None) -> str:
        """Make a version of `name`, by default its current one, the current version of `to` or of itself."""
        return self.publish(name if to is None else to, self.version(name, version).path, action="promoted")

    def roll_back(self, name: str) -> str:
        """Return to the version that was current before. The one given up is kept, and can be promoted."""
        with self._changing(self._known(name).name) as pointer:
            folders = {reference: self._intact(name, reference) for reference in pointer.trail}
            # Damage at the end is undone first, by a return to the version that already stands in for it.
            current = pointer.trail[-1:]
            earlier = [(n, f) for n, r in enumerate(pointer.trail) if [r] != current and (f := folders[r])]
            if not earlier:
                raise InputError(
                    f'Model "{name}" has no earlier version to go back to. Promote another, or delete it.',
                    "no-earlier-version",
                )
            place, folder = earlier[-1]
            del pointer.trail[place + 1 :]
            pointer.note("rolled-back", pointer.trail[-1])
        return folder.version

    def delete(self, name: str, version: str | None = None) -> None:
        """Delete one version that is not current, or all. A shipped model goes back to how it was shipped."""
        if version is None:
            with disk.locked(self._root):
                if not self._path(name).exists():
                    self._known(name)
                    raise _is_shipped(name)
                self._path(name).unlink()
                self._sweep()
            return
        with self._changing(self._known(name).name) as pointer:
            reference = self._reference(pointer, version)
            if reference == SHIPPED_VERSION:
                raise _is_shipped(name)
            intact = [r for r in pointer.trail if self._intact(name, r)] or pointer.trail
            if reference == intact[-1]:
                message = f'Version {reference} is the one that "{name}" answers with.'
                raise InputError(f"{message} Roll back first, or delete the whole model.", "version-in-use")
            pointer.versions.remove(reference)
            pointer.trail = [other for other in pointer.trail if other != reference]
            pointer.note("deleted", reference)

    def export(self, name: str, out: IO[bytes], *, version: str | None = None) -> str:
        """Write a version, by default the current one, as a zip. Returns the version."""
        folder = self.version(name, version)
        with disk.saving("the zip"):
            pack(folder, out)
        return folder.version

    def import_zip(self, name: str, zip: Path | IO[bytes], *, limits: Limits) -> str:
        """Publish the model in a zip, which need not be trusted."""
        check_name(name, "model")
        with disk.saving("the model"), disk.scratch(self._root) as scratch:
            if not isinstance(zip, Path):
                disk.write_synced(scratch / "model.zip", zip)
                zip = scratch / "model.zip"
            (scratch / "model").mkdir()
            unpack(zip, scratch / "model", limits=limits)
            return self.publish(name, scratch / "model", action="imported")

    def _path(self, name: str) -> Path:
        if not is_name(name):
            raise self._unknown(name)
        return self._root / "names" / f"{name.lower()}.json"

    def _stamp(self, name: str) -> tuple[int, ...]:
        try:
            found = self._path(name).stat()
        except (FileNotFoundError, NotADirectoryError):
            return ()
        return found.st_ino, found.st_mtime_ns, found.st_size

    def _pointer(self, name: str) -> Pointer:
        stored = disk.read_record(self._path(name), Pointer, what="model")
        if stored is None and (SHIPPED / name.lower() / MANIFEST).exists():
            return Pointer(name=name.lower(), versions=[SHIPPED_VERSION], trail=[SHIPPED_VERSION])
        return stored or Pointer(name=name)

    def _known(self, name: str) -> Pointer:
        if not (pointer := self._pointer(name)).trail:
            raise self._unknown(name)
        return pointer

    def _unknown(self, name: str) -> NotFoundError:
        names = ", ".join(self.names()[:50])
        return NotFoundError(f'No model "{name[:100]}". The models are: {names}.', "unknown-model")

    def _open(self, name: str, reference: str) -> ModelFolder:
        if reference == SHIPPED_VERSION:
            return ModelFolder.open(SHIPPED / name.lower())
        folder = ModelFolder.open(self._root / "versions" / reference)
        if folder.version != reference:
            raise damaged(f"its {MANIFEST} has been changed")
        return folder

    def _intact(self, name: str, reference: str) -> ModelFolder | None:
        with suppress(InputError):
            return self._open(name, reference).verified()
        return None

    def _newest(self, name: str, use: Callable[[str, ModelFolder], Opened]) -> Opened:
        pointer = self._known(name)
        faults = []
        for reference in dict.fromkeys(reversed(pointer.trail)):
            try:
                return use(pointer.name, self._open(name, reference))
            except InputError as error:
                if error.cause == "wrong-family":
                    raise
                log.warning('Version %s of model "%s" is passed over. %s', reference, name, error)
                faults.append(error)
        raise faults[0]

    def _reference(self, pointer: Pointer, version: str) -> str:
        """A version may be given by its first four characters or more, or as "shipped"."""
        typed = version.strip().lower()
        hashes = {reference: reference for reference in pointer.versions}
        if SHIPPED_VERSION in hashes and (shipped := self._intact(pointer.name, SHIPPED_VERSION)):
            hashes[shipped.version] = SHIPPED_VERSION
        found = {
            reference for known, reference in hashes.items() if len(typed) >= 4 and known.startswith(typed)
        }
        if len(found) != 1:
            versions = ", ".join(pointer.versions[::-1][:20])
            message = (
                f'Model "{pointer.name}" has no version "{version[:100]}". Its versions are: {versions}.'
            )
            raise NotFoundError(message, "unknown-version")
        return found.pop()

    def version(self, name: str, version: str | None) -> ModelFolder:
        if version is None:
            return self.folder(name).verified()
        return self._open(name, self._reference(self._known(name), version)).verified()

    @contextmanager
    def _changing(self, name: str) -> Iterator[Pointer]:
        with disk.saving("the change"), disk.locked(self._root):
            try:
                pointer = self._pointer(name)
                before = pointer.model_copy(deep=True)
                yield pointer
                if pointer != before:
                    disk.write_record(self._path(name), pointer)
            finally:
                self._sweep()

    def _sweep(self) -> None:
        """Remove the versions that no name has, such as one whose publishing was cut short."""
        try:
            pointers = [self._pointer(path.stem) for path in self._root.glob("names/*.json")]
        except InputError:
            return  # a record that cannot be read may point at any of them
        wanted = {reference for pointer in pointers for reference in pointer.versions}
        for path in self._root.glob("versions/*"):
            if path.name not in wanted:
                shutil.rmtree(path, ignore_errors=True)


@lru_cache(maxsize=1)
def registry_at(home: Path) -> Registry:
    """The library's own, so that a second call finds its model loaded."""
    return Registry(home)


def _is_shipped(name: str) -> InputError:
    return InputError(
        f'This version of "{name}" comes with pianoprint, and cannot be deleted. Promote another over it.',
        "shipped-model",
    )
