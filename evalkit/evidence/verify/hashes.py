"""Comparing a bundle's files, and each line in them, with the manifest's hashes."""

import json
from collections.abc import Mapping
from contextlib import suppress

from evalkit.evidence.bundle import MANIFEST, REPORT, line_hash
from evalkit.evidence.verify.findings import Findings, place_of
from evalkit.hashing import digest_bytes
from evalkit.runs.reviews import REVIEWS
from evalkit.runs.stored import CALLS, CASES, GRADES, REPLIES
from evalkit.schema import Manifest
from evalkit.wording import clip, count, listing

_HELD = {CASES: "text", REPLIES: "reply", GRADES: "grade", CALLS: "judge's or agent's call", REVIEWS: "review"}


def check_hashes(files: Mapping[str, bytes], manifest: Manifest | None, findings: Findings) -> None:
    if manifest is None:
        findings.differences.append(f"{MANIFEST} is missing or can't be read, so no hash could be checked.")
        return
    listed, present = manifest["files"], files.keys() - {MANIFEST}
    lines = manifest.get("lines")
    by_case = {name: _changed_lines(name, files.get(name, b""), lines) for name in _HELD}
    for changed in by_case.values():
        findings.name_first(changed, "line")
    unexplained = (name for name in present & listed.keys() if not by_case.get(name))
    faults = {
        "Missing": (listed.keys() | {REPORT}) - present,
        "Not in the manifest": present - listed.keys(),
        "Changed since the manifest was written": {
            name for name in unexplained if digest_bytes(files[name]) != listed[name]
        },
    }
    findings.differences += [
        f"{fault}: {listing(map(clip, sorted(names)))}." for fault, names in faults.items() if names
    ]
    findings.checked.append(f"The hashes of {count(len(present), 'file')} were compared with the manifest.")


def _changed_lines(name: str, content: bytes, hashes: object) -> list[str]:
    """Empty for a bundle from before lines had hashes of their own."""
    listed = hashes.get(name) if isinstance(hashes, dict) else None
    if not isinstance(listed, str):
        return []
    known = set(listed.split())
    return [
        f"{_subject(name, number, line)} in {name} was changed or added after the export."
        for number, line in enumerate(content.splitlines(), start=1)
        if line_hash(line) not in known
    ]


def _subject(name: str, number: int, line: bytes) -> str:
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        values = json.loads(line)
        attempt = int(values.get("attempt", 1))
        return f"{place_of((values['id' if name == CASES else 'case_id'], attempt), attempt)}: its {_HELD[name]}"
    return f"Line {number:,}"
