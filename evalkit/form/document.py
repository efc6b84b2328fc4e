"""The workload file under the form: where it is now, changing it, and taking changes back."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import explained, write_atomically
from evalkit.folders import FilePlace
from evalkit.trust.consent import Consent
from evalkit.trust.reach import reach_of
from evalkit.types import Json, as_text
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import WorkloadFile, read_workload_file

_MOST_UNDONE = 200
_TYPING_PAUSE_S = 2


@dataclass(frozen=True)
class _Version:
    content: bytes
    settings: WorkloadFile


@dataclass(frozen=True)
class _Step:
    before: _Version
    after: _Version
    typed_in: tuple[object, ...] | None = None
    """The place of the one value that a keystroke changed."""
    at: float = 0


class Document:
    def __init__(self, path: Path) -> None:
        self._place, self._name = FilePlace(path), path.name
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self.consent = Consent()

    @property
    def path(self) -> Path:
        """It follows a project that was renamed or moved."""
        return self._place.path

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def change(self, changes: Mapping[str, object], known: WorkloadFile | None) -> bool:
        """Set keys that still are as in `known`. Returns whether others had been changed elsewhere."""
        before = self._read()
        self._refuse_if_changed(changes, before.settings, known)
        update_workload_file(self.path, {key: None if value in ([], {}) else value for key, value in changes.items()})
        after = self._after_writing(before)
        if after != before:
            self._remember(_Step(before, after, _typed_in(before.settings, after.settings), time.monotonic()))
        return before.settings != known

    def undo(self) -> None:
        self._take_back(self._done, self._undone)

    def redo(self) -> None:
        self._take_back(self._undone, self._done)

    def _take_back(self, steps: list[_Step], others: list[_Step]) -> None:
        """To the very bytes, comments included, unless the file has since been edited elsewhere."""
        if not steps:
            return
        step, now = steps[-1], self._read()
        if now.content == step.after.content:
            write_atomically(self.path, step.before.content)
        else:
            earlier, later = step.before.settings, step.after.settings
            written = earlier.model_dump(exclude_unset=True)
            changes = {key: written.get(key) for key, value in earlier if value != getattr(later, key)}
            try:
                self._refuse_if_changed(changes, now.settings, later)
            except EvalkitError:
                steps.pop()  # It can never be taken back now, and must not stand in the way of earlier ones.
                raise
            update_workload_file(self.path, changes)
        steps.pop()
        others.append(_Step(now, self._after_writing(now)))

    def _remember(self, step: _Step) -> None:
        """A run of keystrokes in one box is one step."""
        last = self._done[-1] if self._done else None
        follows = last and last.after == step.before and step.at - last.at < _TYPING_PAUSE_S
        if last and follows and step.typed_in and step.typed_in == last.typed_in:
            step = replace(step, before=self._done.pop().before)
        self._done = [*self._done[-_MOST_UNDONE:], step]
        self._undone.clear()

    def _after_writing(self, before: _Version) -> _Version:
        after, path = self._read(), self.path
        self.consent.follow_edit(path, reach_of(before.settings, path), reach_of(after.settings, path))
        return after

    def _read(self) -> _Version:
        path = self.path
        with explained("read", path):
            return _Version(path.read_bytes(), read_workload_file(path))

    def _refuse_if_changed(self, keys: Mapping[str, object], found: WorkloadFile, known: WorkloadFile | None) -> None:
        for key in keys:
            if getattr(found, key) != getattr(known, key, None):
                raise EvalkitError(f"'{key}' was changed in {self._name} meanwhile. The form now shows that version.")


def _typed_in(before: WorkloadFile, after: WorkloadFile) -> tuple[object, ...] | None:
    old, new = dict(_leaves(before.model_dump())), dict(_leaves(after.model_dump()))
    changed = [place for place in old.keys() | new.keys() if old.get(place, "") != new.get(place, "")]
    if len(changed) == 1 and abs(len(old.get(changed[0], "")) - len(new.get(changed[0], ""))) == 1:
        return changed[0]
    return None


def _leaves(value: Json | list[object], place: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], str]]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _leaves(item, (*place, key))
        else:
            yield (*place, key), as_text(item)
