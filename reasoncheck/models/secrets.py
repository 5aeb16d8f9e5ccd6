"""Keeping a server's key, and credentials in its URL, out of everything that is written down."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from reasoncheck.core.digest import digest

HIDDEN = "[hidden]"
# Greedy up to the last "@", since people paste passwords that hold "@" or "/" unescaped.
_SERVER_SPEC = re.compile(
    r"(?P<kind>(?:openai|kobold):|(?=\s*https?://))\s*(?P<scheme>[a-z][a-z0-9+.-]*://)?"
    r"(?:(?P<user>[^/?#:\[@]*:(?!\d+(?:[/?#]|$)).*|[^/?#]*)@)?"
    r"(?P<host>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.DOTALL | re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    r"keys?$|secret|passw|passphrase|pwd|auth(?!ors?$)|credential|cookie|bearer|jwt|signature"
    r"|connection.?string|(\b|_)(pass|sig|session)$"
    r"|^(?!.*(?<![a-z])(eos|bos|pad|stop|end|special|banned)_).*tokens?$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(r"(Bearer |hf_|(sk|pk|gsk|tok|token|key)[-_])\S{8,}$")
# What ordinary paths and headers are made of: "v1beta", "Llama-3.1-8B", "application/json".
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,12}\d{0,2}|v\d[a-z]*\d?|\d{1,4}[A-Za-z]?|[A-Z]{0,4}")
_FEWEST_DIGITS = 8


def public_spec(spec: str) -> str:
    """`--rc-model` without the credentials in a server's URL. Any other spec is unchanged."""
    parts = _SERVER_SPEC.fullmatch(spec)
    if parts is None:
        return spec
    return f"{parts['kind']}{parts['scheme'] or ''}{parts['host']}{public_path(parts['path'])}"


def public_path(path: str) -> str:
    """A short hash follows each hidden part, so that two servers are still told apart."""
    secrets = _path_secrets(path)
    return "/".join(f"{HIDDEN}~{digest(s)[:4]}" if s in secrets else s for s in path.split("/"))


def _path_secrets(path: str) -> list[str]:
    """A token has no fixed form, so whatever is not made of plain words is taken for one."""
    return [
        part
        for before, part in pairwise(path.split("/"))
        if not (part.startswith(HIDDEN) or re.fullmatch(r"v\d|", part))
        and (not _is_plain(unquote(part)) or _SECRET_NAME.search(before))
    ]


def _is_plain(text: str) -> bool:
    words = re.split(r"[-_.@/ ]", text)
    if _SECRET_VALUE.match(text) or (words[1:] and any(map(_SECRET_NAME.search, words))):
        return False
    return all(map(_PLAIN_WORD.fullmatch, words))


def spec_secrets(spec: str) -> list[str]:
    """The credentials in a server's URL, as written and as they are sent."""
    parts = _SERVER_SPEC.fullmatch(spec)
    if parts is None:
        return []
    found = [form for part in _path_secrets(parts["path"]) for form in (part, unquote(part))]
    if parts["user"]:
        user, _, password = parts["user"].partition(":")
        basic = f"{unquote(user)}:{unquote(password)}".encode(errors="replace")
        found += [password or user, unquote(password or user), b64encode(basic).decode()]
    for pair in (parts["query"] or "").split("&"):
        value = pair.partition("=")[2] if "=" in pair else pair
        found += [value, unquote_plus(value)]
    return found


def public_fields(fields: Any) -> Any:
    """`--rc-request-fields` without the credentials in them."""
    return _redacted(fields, (), [])


def field_secrets(fields: Any) -> list[str]:
    """The text that `public_fields` hides."""
    found: list[str] = []
    _redacted(fields, (), found)
    return found


def _redacted(value: Any, names: tuple[str, ...], found: list[str]) -> Any:
    """`value`, which lies under the fields `names`. What is hidden is added to `found`."""
    if isinstance(value, dict):
        return {name: _redacted(inner, (*names, name), found) for name, inner in value.items()}
    if isinstance(value, list):
        return [_redacted(inner, names, found) for inner in value]
    text = str(value)
    if not isinstance(value, str) and len(text) < _FEWEST_DIGITS:
        return value  # a count or a switch, such as max_tokens
    # The "properties" of a JSON schema name the parts of an answer, whatever they are called.
    is_named = any(map(_SECRET_NAME.search, names)) and "properties" not in names
    in_headers = any("header" in name.lower() for name in names)
    if is_named or _SECRET_VALUE.match(text) or (in_headers and not _is_plain(text)):
        # A server may repeat the token without its "Bearer", or one cookie of several.
        parts = [part for part in re.split(r"[\s;,=]", text) if not _is_plain(part)]
        found += [text, text.removeprefix("Bearer "), *parts]
        return HIDDEN
    found += spec_secrets(text)
    return public_spec(value) if isinstance(value, str) else value


def hide(text: str, secrets: Iterable[str], *, shortest: int = 1) -> str:
    """`text` without the secrets of at least `shortest` characters, plain or escaped."""
    forms = {
        form
        for secret in secrets
        if len(secret) >= shortest
        for form in (secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1])
    }
    if not forms:
        return text
    longest_first = sorted(forms, key=len, reverse=True)
    return re.sub("|".join(map(_pattern, longest_first)), HIDDEN, text)


def _pattern(secret: str) -> str:
    # A key such as "x" would otherwise blot out a letter of every word.
    return re.escape(secret) if len(secret) > 5 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
