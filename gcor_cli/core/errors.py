"""The errors that callers are meant to catch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

URL = re.compile(r"[a-z][a-z0-9+]*://\S*", re.IGNORECASE)
# People type passwords unescaped, so one runs to the last @ before any query. Digits alone are a port.
CREDENTIALS = re.compile(r"(?s)([^/]*//)([^/:?#[]*)(?::(?!\d*[/?])((?:(?![?&]\w+=).)*))?@(.*)")
# polars also quotes a URL without its scheme.
QUERY = re.compile(r"(?<=\w)(\?|%3F)[\w-]+(=|%3D)\S*")
# A setting of a connection string. Its value may be in quotes or braces, or hold escaped spaces.
SECRET = re.compile(
    r"""(?is)((?:password|passwd|pwd|secret|token|(?:account|access|api)_?key)\s*=\s*)"""
    r"""(?:'(?:\\.|[^'])*'|"[^"]*"|\{[^}]*\}|\\.|\S)+"""
)
NO_ROOM = re.compile("No space left|quota exceeded|File too large|No usable temporary")


class GcorError(Exception):
    """The job cannot be done as asked. The message names the cause and the remedy.

    Messages and notes spell parameters as Python does, in backticks. The command line shows its flags there.
    """


class AmbiguousColumnError(GcorError):
    """A column's text has two readings that would give different scores."""


class NoRowsError(GcorError):
    """The source is absent or holds no rows. Against a baseline, that is a fault of the data."""


def missing_extra(feature: str, extra: str) -> GcorError:
    return GcorError(
        f"{feature} needs the {extra} extra. Install gcor again with it, as in: pip install '.[{extra}]'"
    )


@contextmanager
def scratch_errors() -> Iterator[None]:
    """polars reports a full disk in errors of its own classes, so it is known by its words."""
    try:
        yield
    except Exception as error:
        if isinstance(error, GcorError) or not (cause := NO_ROOM.search(str(error))):
            raise
        raise GcorError(
            f"Cannot write temporary files ({cause[0]}). Point TMPDIR at a disk with more room."
        ) from error


class Credentials(NamedTuple):
    address: str
    """The URL without them."""
    user: str | None = None
    password: str | None = None


def split_credentials(url: str) -> Credentials:
    if not (match := CREDENTIALS.fullmatch(url)):
        return Credentials(url)
    scheme, user, password, rest = match.groups()
    return Credentials(scheme + rest, unquote(user), password and unquote(password))


def redacted_url(name: str) -> str:
    """Without the user, password and query, which is where credentials go. A path stays as it is."""
    if not URL.match(name):
        return name
    address = split_credentials(name).address
    # A bucket has no query, and its ? is a wildcard. What is left of a doubtful password goes too.
    if address.startswith("s3:"):
        return address
    return _without_secrets(re.sub(r"(?s)(?<=//)[^/]*:[^?]*(?<!/)@|[?#].*", "", address))


def redacted(text: str) -> str:
    """With every URL and connection string in it redacted."""
    return _without_secrets(QUERY.sub("", URL.sub(lambda url: redacted_url(url[0]), text)))


def _without_secrets(text: str) -> str:
    return SECRET.sub(r"\1***", text)


def first_line(error: BaseException) -> str:
    """A library's error, cut to what fits in one of our messages."""
    lines = redacted(getattr(error, "strerror", None) or str(error)).strip().splitlines()
    line = lines[0][:200].rstrip(".") if lines else type(error).__name__
    # Backticks mark our own parameters, which the command line respells as flags.
    return line if isinstance(error, GcorError) else line.replace("`", "'")
