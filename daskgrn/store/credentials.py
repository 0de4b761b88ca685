"""Keeps passwords, keys and tokens out of messages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

# A password may hold a slash, as S3's secret keys do.
_LOGIN = re.compile(r"(?<=://)(?:[^/@\s]*:\S*|[^/\s]*)@")
_QUERY = re.compile(r"(://[^?\s]*)\?(\S*)")
_SECRET_NAME = re.compile(r"key|secret|token|pass|sas|credential|auth|connection_string", re.I)
_SHORTEST = 4  # hiding anything shorter would only garble the message


def without_credentials(text: str) -> str:
    """Drop the user, password and query of each URL in the text."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


def login_of(url: str) -> str:
    """A URL's "user:password", or nothing."""
    found = _LOGIN.search(url)
    return found[0][:-1] if found else ""


def secrets_of(url: str, options: Mapping[str, Any]) -> tuple[str, ...]:
    """Whatever a URL and a file system's options hold that must not be shown, longest first."""
    query = _QUERY.search(url)
    found = [login_of(url).partition(":")[2], query[2] if query else "", *_named_secrets(options)]
    spellings = {form for text in found for form in (text, quote(text, safe=""), unquote(text))}
    return tuple(sorted((s for s in spellings if len(s) >= _SHORTEST), key=len, reverse=True))


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return without_credentials(text)


def _named_secrets(options: Mapping[str, Any], inside: bool = False) -> Iterator[str]:
    for name, value in options.items():
        secret = inside or bool(_SECRET_NAME.search(str(name)))
        if isinstance(value, Mapping):
            yield from _named_secrets(value, secret)
        elif secret and isinstance(value, str):
            yield value
