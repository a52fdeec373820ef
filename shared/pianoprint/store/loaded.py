"""The models that a process holds in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

PATIENCE = 2.0  # seconds that a request waits for another's load, before the version in hand answers it

Model = TypeVar("Model")


@dataclass
class _Slot(Generic[Model]):
    held: tuple[Hashable, Model] | None = None
    loading: threading.Lock = field(default_factory=threading.Lock)


class Loaded(Generic[Model]):
    """Holds the `most` names used last. Loading one name holds up no other."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._slots: OrderedDict[str, _Slot[Model]] = OrderedDict()
        self._lock = threading.Lock()

    def peek(self, name: str, stamp: Hashable) -> Model | None:
        held = slot.held if (slot := self._slots.get(name)) else None
        return held[1] if held and held[0] == stamp else None

    def get(self, name: str, stamp: Callable[[], Hashable], load: Callable[[Model | None], Model]) -> Model:
        """The model in hand while `stamp` is unchanged. Otherwise `load` is given it, and replaces it."""
        with self._lock:
            slot = self._slots.setdefault(name, _Slot())
            self._slots.move_to_end(name)
        held = slot.held
        if held and held[0] == stamp():
            return held[1]
        if not slot.loading.acquire(timeout=PATIENCE if held else -1) and held:
            return held[1]
        try:
            held, now = slot.held, stamp()
            if not held or held[0] != now:
                held = slot.held = (now, load(held[1] if held else None))
        except Exception:
            with self._lock:
                self._slots.pop(name, None)
            raise
        finally:
            slot.loading.release()
        with self._lock:
            for old in [key for key, other in self._slots.items() if other.held][: -self._most]:
                del self._slots[old]
        return held[1]
