"""Where the bytes go: standard output, or a file that is replaced whole or not at all."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import click

from gcor_cli.cli.rules import RULE_FLAGS
from gcor_cli.core.errors import GcorError, NoRowsError, first_line, redacted
from gcor_cli.core.frozen import frozen
from gcor_cli.core.scratch import replace_file
from gcor_cli.present import EXTENSIONS, IMAGE_FORMATS, Format, require_installed
from gcor_cli.present.text import in_flags, printable
lazy from gcor_cli.read.sources import local_files


def say(message: str) -> None:
    with suppress(OSError):
        click.echo(f"gcor: {spelt(message)}", err=True)


def describe(error: BaseException) -> str:
    if isinstance(error, GcorError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Set a lower --memory, so that more goes to temporary files."
    return f"Internal error ({type(error).__name__}: {first_line(error)}). --debug shows where."


def spelt(message: str) -> str:
    return printable(in_flags(redacted(message), RULE_FLAGS))


@frozen
class Output:
    path: Path | None
    format: Format
    is_terminal: bool

    @classmethod
    def of(
        cls, name: str | None, chosen: Format | None, formats: Sequence[Format], in_a_pipe: Format
    ) -> Output:
        if name is None or name == "-":
            is_terminal = sys.stdout is not None and sys.stdout.isatty()
            return cls(None, chosen or (formats[0] if is_terminal else in_a_pipe), is_terminal)
        path = Path(name)
        if path.is_dir() or name.endswith(("/", os.sep)):
            raise GcorError(f"Cannot write {name}: it is a folder. Name a file.")
        if not path.parent.is_dir():
            raise GcorError(f"Cannot write {name}: the folder {path.parent} does not exist.")
        extensions = {suffix: named for suffix, named in EXTENSIONS.items() if named in formats}
        by_extension = extensions.get(path.suffix.lower()) if path.suffix and len(formats) > 1 else in_a_pipe
        if not (output_format := chosen or by_extension):
            raise GcorError(
                f"No format goes by {path.suffix!r}. Use --format, or one of: {' '.join(extensions)}"
            )
        return cls(path, output_format, is_terminal=False)

    @classmethod
    def each_of(
        cls, names: Sequence[str], chosen: Format | None, formats: Sequence[Format], in_a_pipe: Format
    ) -> list[Output]:
        """Of several, `chosen` is for those whose extension names no format."""
        if len(names) < 2:
            return [cls.of(names[0] if names else None, chosen, formats, in_a_pipe)]
        if len({Path(name).resolve() for name in names}) < len(names):
            raise GcorError("-o names one file twice.")
        return [
            cls.of(
                name,
                None if EXTENSIONS.get(Path(name).suffix.lower()) in formats else chosen,
                formats,
                in_a_pipe,
            )
            for name in names
        ]

    def require_possible(self) -> None:
        """Says before the work what would fail after it."""
        if self.is_terminal and self.format in ("html", *IMAGE_FORMATS):
            raise GcorError(f"A terminal cannot show {self.format.upper()}. Add -o FILE.{self.format}.")
        require_installed(self.format)

    @property
    def file(self) -> Path | None:
        """None for a stream."""
        return None if self.path is None or _is_stream(self.path) else self.path

    def require_apart_from(self, inputs: Sequence[str | Path]) -> None:
        if not inputs or self.path is None or not self.path.is_file():
            return
        names = []
        # An input that is absent is for the command to speak of.
        for own in inputs:
            with suppress(NoRowsError):
                names += local_files([own])
        for name in names:
            if os.path.samestat(self.path.stat(), os.fstat(0) if name == "-" else Path(name).stat()):
                raise GcorError(
                    f"{self.path} is also an input, and would be overwritten. Choose another name."
                )

    def write(self, chunks: Iterable[bytes]) -> None:
        try:
            if self.path is None:
                # Not sys.stdout.buffer: under PYTHONUNBUFFERED it may write only part of a chunk.
                with open(1, "wb", closefd=False) as stdout:
                    stdout.writelines(chunks)
            elif _is_stream(self.path):
                with self.path.open("ab") as stream:
                    stream.writelines(chunks)
            else:
                replace_file(self.path, chunks)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise GcorError(f"Cannot write {self.path or 'the output'}: {first_line(error)}.") from error


def _is_stream(path: Path) -> bool:
    """A device or a pipe. /dev/stdout counts even when it leads to a file."""
    return path.exists() and (not path.is_file() or str(path).startswith(("/dev/std", "/dev/fd/")))
