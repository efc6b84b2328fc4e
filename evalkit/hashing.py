"""Hashes that name their algorithm and do not depend on key order."""

import hashlib
import json

ALGORITHM = "sha256"

_encode_canonically = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest_bytes(content: bytes) -> str:
    return f"{ALGORITHM}:{hashlib.sha256(content).hexdigest()}"


def digest(value: object) -> str:
    """Hash any JSON value, as `sha256:<hex>`."""
    return digest_bytes(_encode_canonically(value).encode("ascii"))


def short(full_digest: str, length: int = 12) -> str:
    """The start of a digest, for ids and for display."""
    return full_digest.rpartition(":")[2][:length]
