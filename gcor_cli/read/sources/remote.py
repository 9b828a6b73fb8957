"""Files at a URL: in a bucket through pyarrow, and on the web through the standard library."""

import os
import shutil
import urllib.request
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

lazy from pyarrow import fs
lazy from pyarrow.fs import FileSelector

from gcor_cli.core.errors import GcorError, NoRowsError, redacted_url, split_credentials
from gcor_cli.read.sources.finding import WILDCARD, fixed_folder

PATIENCE_SECONDS = 30
BLOCK_BYTES = 2**20


class BucketSettings(NamedTuple):
    endpoint: str | None
    region: str
    is_public: bool


def download(url: str, target: Path) -> None:
    if url.lower().startswith("s3:"):
        with open_object(url) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy, 8 * BLOCK_BYTES)
        return
    with _open_page(url) as response, target.open("wb") as copy:
        shutil.copyfileobj(response, copy, BLOCK_BYTES)
        # http.client takes a dropped connection for the end of the file.
        if response.length:
            raise OSError(f"the server stopped {response.length:,} bytes before the end")


def open_object(url: str) -> Any:
    """A file in a bucket, which is fetched in ranges as it is read."""
    system, key = _locate(url)
    try:
        return system.open_input_file(key)
    except FileNotFoundError as error:
        raise NoRowsError(f"{url}: no such file.") from error


class Buckets:
    """The `Storage` of S3. A folder is listed once, to its full depth, since every request is slow."""

    def __init__(self) -> None:
        self._listed: list[str] = []
        self._files: set[str] = set()
        self._folders: set[str] = set()

    def is_folder(self, path: str) -> bool:
        if self._is_listed(path):
            return path.rstrip("/") in self._folders
        # The right to read one folder need not reach those above it.
        with suppress(OSError):
            return self._kind(path) == "Directory"
        return False

    def exists(self, path: str) -> bool:
        return self._kind(path) != "NotFound"

    def matching(self, pattern: str) -> list[str]:
        if not WILDCARD.search(pattern):
            return []
        self.files_under(fixed_folder(pattern))
        wanted = pattern.rstrip("/").split("/")
        return [path for path in self._files | self._folders if _fits(path.split("/"), wanted)]

    def files_under(self, folder: str) -> list[str]:
        prefix = folder.rstrip("/") + "/"
        if not self._is_listed(prefix):
            system, key = _locate(folder)
            for entry in system.get_file_info(FileSelector(key, allow_not_found=True, recursive=True)):
                (self._files if entry.is_file else self._folders).add(prefix + entry.path[len(key) + 1 :])
            self._folders.add(prefix[:-1])
            self._listed.append(prefix)
        return [path for path in self._files if path.startswith(prefix)]

    def folders_around(self, paths: Iterable[str]) -> Iterable[str]:
        for parts in (path.split("/") for path in paths):
            yield from ("/".join(parts[:end]) for end in range(len(parts) - 1, 2, -1))

    def _is_listed(self, path: str) -> bool:
        return path.startswith(tuple(self._listed))

    def _kind(self, path: str) -> str:
        system, key = _locate(path)
        return str(system.get_file_info(key).type.name)


def _fits(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """As in a shell: `**` is any number of folders, and no wildcard matches a leading dot."""
    if not (parts and pattern):
        return not parts and set(pattern) <= {"**"}
    is_seen = not parts[0].startswith(".") or pattern[0].startswith(".")
    if pattern[0] == "**":
        return _fits(parts, pattern[1:]) or (is_seen and _fits(parts[1:], pattern))
    return is_seen and fnmatchcase(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


def _locate(url: str) -> tuple[Any, str]:
    if split_credentials(url).password is not None:
        raise GcorError("An s3:// URL takes no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    key = url[len("s3://") :].rstrip("/")
    return _bucket(bucket_settings(url), _aws_variables()), key


def bucket_settings(url: str) -> BucketSettings:
    return _settings(url[len("s3://") :].partition("/")[0], _aws_variables())


def _aws_variables() -> frozenset[tuple[str, str]]:
    return frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))


@lru_cache(maxsize=8)
def _settings(bucket: str, variables: frozenset[tuple[str, str]]) -> BucketSettings:
    aws = dict(variables)
    endpoint = aws.get("AWS_ENDPOINT_URL_S3") or aws.get("AWS_ENDPOINT_URL")
    region = aws.get("AWS_REGION") or aws.get("AWS_DEFAULT_REGION")
    return BucketSettings(
        endpoint,
        region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        aws.get("AWS_SKIP_SIGNATURE", "").lower() in ("1", "true"),
    )


@lru_cache(maxsize=8)
def _bucket(settings: BucketSettings, variables: frozenset[tuple[str, str]]) -> Any:
    """It takes its credentials from the variables, and so is made anew when they change."""
    return fs.S3FileSystem(
        endpoint_override=settings.endpoint,
        region=settings.region,
        anonymous=settings.is_public,
        connect_timeout=PATIENCE_SECONDS,
        request_timeout=PATIENCE_SECONDS,
    )


def _open_page(url: str) -> Any:
    address, user, password = split_credentials(url)
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    if user is not None:
        # For this server alone, so that a redirect cannot take the password elsewhere.
        server = urlsplit(address)._replace(path="/", query="", fragment="").geturl()
        passwords.add_password(None, server, user, password or "", is_authenticated=True)
    opener = urllib.request.build_opener(urllib.request.HTTPBasicAuthHandler(passwords))
    # Some servers turn away Python's own name.
    opener.addheaders = [("User-Agent", "gcor")]
    try:
        return opener.open(quote(address, safe="%/:=&?~#+!$,;'@()*[]"), timeout=PATIENCE_SECONDS)
    except HTTPError as error:
        # It is the response too, and holds the connection.
        error.close()
        if error.code in (404, 410):
            raise NoRowsError(f"{redacted_url(url)}: no such file (HTTP {error.code}).") from error
        raise
