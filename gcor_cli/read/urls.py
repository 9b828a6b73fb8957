"""s3:// and https:// sources, through polars' own readers. Credentials never reach a message."""

from pathlib import Path

import polars as pl

from gcor_cli.errors import GcorError
from gcor_cli.scratch import Scratch
from gcor_cli.settings import Settings


def copy_text(url: str, settings: Settings, scratch: Scratch) -> Path:
    """The lines in a local file, where the layout can be looked at. polars unpacks gzip and zstd."""
    if settings.encoding:
        raise GcorError("--encoding does not work with a URL. Download the file, or pipe it in.")
    path = scratch.new_path()
    pl.scan_lines(url, glob=False).sink_csv(path, include_header=False, quote_style="never")
    return path
