"""Saving a result from Python, in the formats of its command."""

import os
from pathlib import Path
from typing import Any

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.scratch import replace_file, require_no_baseline
from gcor_cli.present import EXTENSIONS, FORMATS, Format, class_of, render, require_installed
lazy from gcor_cli.gate.baseline.store import locked


def save(result: Any, name: str | os.PathLike[str], chosen: Format | None, replace: bool) -> None:
    path, formats = Path(name), FORMATS[class_of(result)]
    output_format = chosen or (EXTENSIONS.get(path.suffix.lower()) if len(formats) > 1 else formats[0])
    if output_format is None or output_format not in formats:
        suffixes = " ".join(suffix for suffix, named in EXTENSIONS.items() if named in formats)
        raise GcorError(
            f"This result cannot be saved as {chosen or path.name!r}. "
            f"End the name in one of {suffixes}, or give a `format`: {', '.join(formats)}."
        )
    require_installed(output_format)
    if class_of(result) == "Baseline":
        with locked(path) as file:
            if not replace:
                file.require_no_loss(result)
            return file.write(result)
    if not replace:
        require_no_baseline(path)
    try:
        replace_file(path, render(result, output_format))
    except OSError as error:
        raise GcorError(f"Cannot write {path}: {first_line(error)}.") from error
