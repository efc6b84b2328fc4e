"""The user's agreement to one workload file while a form is open on it."""

from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.trust.approvals import approve, approved_for
from evalkit.trust.reach import Reach, concerns_in


class Consent:
    """It is also held in memory, so it lasts when the project is renamed or approvals can't be saved."""

    def __init__(self) -> None:
        self._agreed: frozenset[str] = frozenset()
        self._foreign: set[str] = set()
        """Seen in the file and never agreed to. An undo that brings one back does not make it the user's own."""

    def missing(self, path: Path, reach: Reach) -> frozenset[str]:
        """The concerns that must still be approved."""
        concerns, stored = concerns_in(reach), approved_for(path)
        if concerns <= stored or concerns <= self._agreed:
            self._agreed = concerns
            return frozenset()
        self._foreign |= (missing := concerns - stored)
        return missing

    def give(self, path: Path, reach: Reach) -> None:
        self._foreign -= concerns_in(reach)
        self._keep(path, concerns_in(reach))

    def follow_edit(self, path: Path, before: Reach, after: Reach) -> None:
        """What the user types into an approved file is approved. An address in a `.env` is not what she typed."""
        if not self.missing(path, before):
            unseen = {sending["concern"] for sending in after["sends"] if sending["set_in_env_file"]}
            self._keep(path, concerns_in(after) - ((self._foreign | unseen) - concerns_in(before)))

    def _keep(self, path: Path, concerns: frozenset[str]) -> None:
        self._agreed = concerns
        with suppress(EvalkitError):
            approve(path, concerns)
