"""Keeping the keys, home folders and host names in someone else's log out of the run that is made from it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from evalkit.models.key_shapes import credentials_in
from evalkit.models.keys import HIDDEN
from evalkit.node import Node
from evalkit.wording import well_formed

HOST = "[host hidden]"

_Value = TypeVar("_Value")

_SECRET_NAME = re.compile(
    r"(?:(?:^|api|access|secret|subscription|auth|private|license)[-_]?key"
    r"|token|secret|password|authorization|cookie|credentials?)$",
    re.IGNORECASE,
)
_NOT_A_SECRET = re.compile(r"(?:eos|bos|pad|eot|end|stop)_?token$", re.IGNORECASE)
_ADDRESS_NAME = re.compile(r"(?:url|api_?base|host|hostname|endpoint|address|server)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{1,40})=([^\s,&;]+)")
_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk|gsk|xai|pplx)[-_](?=[\w-]{0,200}\d)[\w-]{20,}|(?:hf|ghp|gho)_[A-Za-z0-9]{30,}"
    r"|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})|(?<=Bearer )(?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{16,}"
)
_HOME = re.compile(
    r"""(?:(?<![\w.])(?:/(?:mnt|data|nfs|scratch|usr|var|export))?/(?:(?:home|Users)/[^/\s"',;:]+|root(?![\w.-]))"""
    r"""|\b[A-Za-z]:[\\/]+Users[\\/]+(?:[^\\/"'\n,;:]{1,40}(?=[\\/])|[^\\/\s"',;:]+))"""
)
_URL = re.compile(r"""\b((?:https?|wss?|ssh|grpc)://)[^\s/"'<>]+([^\s?"'<>]*)(?:\?[^\s"'<>]*)?""", re.IGNORECASE)
_NAMED_HOST = re.compile(r"((?:host=|ENOTFOUND |EAI_AGAIN |ECONNREFUSED |connect to host )['\"]?)[\w.-]+")
_SHORTEST_KEY, _LONGEST_WORD, _MOST_LITERALS = 8, 23, 200


class Private:
    """What a log's configuration gives away, and two strengths of removing it."""

    def __init__(self, settings: Node) -> None:
        found = list(_named_texts("", settings.value))
        keys = {text.removeprefix("Bearer ") for name, text in found if _names_a_secret(name)}
        hosts = set()
        for name, text in found:
            if _ADDRESS_NAME.search(name) or _URL.match(text):
                with suppress(ValueError):
                    keys.update(credentials_in(text))
                    hosts.add(urlsplit(text if "//" in text else f"//{text}").hostname or "")
        homes = {home for _, text in found for home in _HOME.findall(text)} - {"/root"}
        self.has_address = any(_ADDRESS_NAME.search(name) and text for name, text in found)
        self._keys = _any_of(set(filter(_is_no_word, keys)), "")
        self._homes = _any_of(homes, r"(?![\w-])")
        # A host called `vllm` goes where it stands in an address, but the word must stay in a model's name.
        self._hosts = _any_of({host for host in hosts if len(host) > 3 and not host.isalpha()}, r"(?![\w-])")

    def from_content(self, value: _Value) -> _Value:
        """For cases, prompts and replies, which are evidence: only keys and the author's own home folder go."""
        cleaned: _Value = _throughout(value, self._content)
        return cleaned

    def from_settings(self, value: _Value) -> _Value:
        """For the record and for error messages: every address and home folder goes too."""
        cleaned: _Value = _throughout(value, self._settings, drop_secrets=True)
        return cleaned

    def _content(self, text: str) -> str:
        text = self._keys.sub(HIDDEN, text) if self._keys else text
        text = well_formed(_KEY.sub(HIDDEN, text))
        return self._homes.sub("~", text) if self._homes else text

    def _settings(self, text: str) -> str:
        text = _URL.sub(rf"\1{HOST}\2", _HOME.sub("~", self._content(text)))
        text = _ASSIGNMENT.sub(lambda pair: f"{pair[1]}={HIDDEN}" if _names_a_secret(pair[1]) else pair[0], text)
        text = _NAMED_HOST.sub(rf"\1{HOST}", text)
        return self._hosts.sub(HOST, text) if self._hosts else text


def _names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-40:])) and not _NOT_A_SECRET.search(name[-40:])


def _is_no_word(key: str) -> bool:
    """Hiding a placeholder such as `not-needed` wherever it stands would spoil replies."""
    return len(key) > _LONGEST_WORD or (len(key) >= _SHORTEST_KEY and any(map(str.isdigit, key)))


def _named_texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_texts(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _named_texts(name, item)
    elif isinstance(value, str):
        yield name, value
        yield from _ASSIGNMENT.findall(value)


def _any_of(texts: set[str], ending: str) -> re.Pattern[str] | None:
    longest_first = sorted(texts, key=lambda text: (-len(text), text))[:_MOST_LITERALS]
    return re.compile(f"(?:{'|'.join(map(re.escape, longest_first))}){ending}", re.IGNORECASE) if texts else None


def _throughout(value: Any, change: Callable[[str], str], *, drop_secrets: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            change(name): _throughout(item, change, drop_secrets=drop_secrets)
            for name, item in value.items()
            if not (drop_secrets and isinstance(item, str) and _names_a_secret(name))
        }
    if isinstance(value, list):
        return [_throughout(item, change, drop_secrets=drop_secrets) for item in value]
    return change(value) if isinstance(value, str) else value
