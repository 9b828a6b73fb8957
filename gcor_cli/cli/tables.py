"""The tables of a configuration file, and what a file that was merely found in the folder may point at."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gcor_cli.core.errors import URL, GcorError
from gcor_cli.core.frozen import frozen

VARIABLE = re.compile(r"\$\{(\w+)\}")
NAME = re.compile(r"\w[\w.-]*")


@frozen
class Origin:
    """Where a configuration lies, and whether the user named it."""

    path: Path
    is_trusted: bool

    def place(self, key: str, text: str) -> str:
        """A path or URL, with `${NAME}` taken from the environment.

        A file that happens to be in the folder could send a secret anywhere. So it may leave a whole address
        to the environment, but may not spell one, nor put a variable into one.
        """
        is_whole = VARIABLE.fullmatch(text)
        if not self.is_trusted and not is_whole and (URL.match(text) or VARIABLE.search(text)):
            raise GcorError(
                f"{self.path} sets {key!r} to an address. To trust it, name it with --config. "
                f'Or put the whole address in a variable, and write {key} = "${{NAME}}".'
            )
        if unset := [name for name in VARIABLE.findall(text) if not os.environ.get(name)]:
            raise GcorError(f"{key!r} needs the environment variable {unset[0]}, which is not set.")
        place = VARIABLE.sub(lambda name: os.environ[name[1]], text)
        if URL.match(place):
            return place
        # An error would repeat a path, and this one may be a secret.
        if is_whole and not self.is_trusted and not os.access(self.path.parent / place, os.F_OK):
            raise GcorError(
                f"{key!r}: the variable {is_whole[1]} holds neither a URL nor a path that exists."
            )
        return str(self.path.parent / place)

    def to_write(self, path: Path) -> Path:
        if not self.is_trusted and not path.resolve().is_relative_to(self.path.parent.resolve()):
            raise GcorError(
                f"{self.path} puts a baseline outside its folder. To trust it, name it with --config."
            )
        return path


@frozen
class Watched:
    """One of `[tables]`. Its addresses are worked out late, so that an unset variable stops only it."""

    name: str
    sources: Sequence[str]
    baseline: Path
    notify: Sequence[str] | None
    arguments: Mapping[str, Any]
    """Its options, and its `batch`, `by`, `allow` and `strict`."""
    entries: Mapping[str, object]
    """Its rules."""
