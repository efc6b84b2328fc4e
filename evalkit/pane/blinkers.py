"""In a blind review a person sees only the notes and tags that she typed in it. Her earlier ones are kept."""

from evalkit.schema import ReviewChanges


class Blinkers:
    """For one reply."""

    def __init__(self) -> None:
        self._notes: list[str] = []
        """The earlier ones too, which an undo brings back."""
        self._tags: set[str] = set()

    def shown(self, held: ReviewChanges) -> ReviewChanges:
        note = next((note for note in reversed(self._notes) if held["note"].endswith(note)), "")
        return held | {"note": note, "tags": [tag for tag in held["tags"] if tag in self._tags]}

    def to_save(self, changes: ReviewChanges, held: ReviewChanges) -> ReviewChanges:
        """Her changes to what is shown, with what is hidden put back."""
        shown, whole = self.shown(held), changes.copy()
        if "note" in changes:
            self._notes += filter(None, [changes["note"]])
            whole["note"] = f"{held['note'].removesuffix(shown['note']).strip()}\n{changes['note']}".strip()
        if "tags" in changes:
            self._tags.update(changes["tags"])
            whole["tags"] = list(
                dict.fromkeys([*(t for t in held["tags"] if t not in shown["tags"]), *changes["tags"]])
            )
        return whole
