"""Recognising a key that was typed where none belongs."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

SECRET_NAME = re.compile("key|token|secret|sig|code|pass|auth", re.IGNORECASE)
"""Broad, for the few names in an address's query or among headers."""

_SECRET_FIELD = re.compile(
    r"^key$|(?:api|access|secret|subscription)[_-]?key$|(?:token|secret|password|authorization|connection_string)$",
    re.IGNORECASE,
)
_CREDENTIAL = re.compile(r"(?![A-Za-z]{1,15}$)(?:Bearer |Basic )?[^\s<>\[\]]{8,}")
_KNOWN_PREFIX = re.compile(r"(?:Bearer |(?:sk|pk|gsk|xai|hf|csk|nvapi|pplx)[-_]|AIza|AKIA|ASIA)(?=.*\d)[\w.-]{12,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FOLLOWED_BY_AN_ID = ("accounts", "deployments", "endpoints", "projects", "workspaces")


def has_random_run(text: str) -> bool:
    """Few names have a long run of letters with digits among them. One in capitals may well end in a number."""
    for run in _LONG_RUN.findall(text):
        numbers = len(re.findall(r"\d+", run))
        if run.startswith(("AKIA", "ASIA")) or numbers >= (1 if run != run.upper() else 2):
            return True
    return False


def looks_like_key(text: str) -> bool:
    return bool(_KNOWN_PREFIX.fullmatch(text) or _UUID.fullmatch(text)) or has_random_run(text)


def credentials_in(url: str) -> list[str]:
    """The password, and each parameter whose name says that it is secret."""
    parts = urlsplit(url)
    login = parts.password or parts.username
    in_query = [value for name, value in parse_qsl(parts.query) if SECRET_NAME.search(name)]
    return [unquote(login), *in_query] if login else in_query


def secrets_in(url: str) -> list[str]:
    """In the address of a model's server: its credentials, and whatever else looks like a key."""
    parts = urlsplit(url)
    in_query = [value for _, value in parse_qsl(parts.query) if looks_like_key(value)]
    in_path = [
        segment
        for before, segment in pairwise(parts.path.split("/"))
        if looks_like_key(segment) and before not in _FOLLOWED_BY_AN_ID
    ]
    return [*credentials_in(url), *in_path, *in_query]


def secrets_among(value: object, name: str = "") -> Iterator[str]:
    """The keys in a mapping of parameters, going by their names and by the way that keys begin."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secrets_among(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from secrets_among(item, name)
    elif isinstance(value, str):
        if re.fullmatch(r"https?://[^\s\[\]]+", value):
            yield from secrets_in(value)
        elif _KNOWN_PREFIX.fullmatch(value) or (_SECRET_FIELD.search(name) and _CREDENTIAL.fullmatch(value)):
            yield value
