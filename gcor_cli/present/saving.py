"""Saving a result from Python, in the formats of its command."""

import os
from pathlib import Path

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.scratch import replace_file
from gcor_cli.present import EXTENSIONS, FORMATS, Format, class_of, render, require_installed


def save(result: object, name: str | os.PathLike[str], chosen: Format | None) -> None:
    path, formats = Path(name), FORMATS[class_of(result)]
    output_format = chosen or (EXTENSIONS.get(path.suffix.lower()) if len(formats) > 1 else formats[0])
    if output_format is None or output_format not in formats:
        suffixes = " ".join(suffix for suffix, named in EXTENSIONS.items() if named in formats)
        raise GcorError(
            f"This result cannot be saved as {chosen or path.name!r}. "
            f"End the name in one of {suffixes}, or give a `format`: {', '.join(formats)}."
        )
    require_installed(output_format)
    try:
        replace_file(path, render(result, output_format))
    except OSError as error:
        raise GcorError(f"Cannot write {path}: {first_line(error)}.") from error
