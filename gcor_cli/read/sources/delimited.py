"""CSV and its kin. It is what a file is taken for if no other source recognises it."""

import csv
from collections.abc import Sequence
from contextlib import suppress

from gcor_cli.core.errors import GcorError
from gcor_cli.core.names import distinct_names
from gcor_cli.read.sheet import Points, Sheet, Workspace
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.small import Joined
lazy from gcor_cli.read.csv.parse import parse_csv
lazy from gcor_cli.read.csv.tidy import read_tidy

NAME = "CSV"
SIGNATURES: tuple[bytes, ...] = ()
EXTENSIONS: tuple[str, ...] = (".csv", ".tsv")


def read(file: File, workspace: Workspace) -> Sheet:
    return parse_csv(file.in_utf8(workspace.reading, workspace.scratch), file.label, workspace)


def join(files: Sequence[File], workspace: Workspace) -> Joined | None:
    paths = ((file.in_utf8(workspace.reading, workspace.scratch), file.label) for file in files)
    # Whatever is wrong with a file is reported when it is read by itself.
    with suppress(GcorError, OSError, UnicodeError, csv.Error):
        if tidy := read_tidy(paths, workspace.reading):
            frame, layouts, counts = tidy
            notes = [
                f"{file.label}: {note}"
                for file, own in zip(files, layouts, strict=True)
                for note in own.notes
            ]
            points: Points = "likely" if all(own.separator == "," for own in layouts) else None
            doubt = layouts[0].doubt if all(own.doubt for own in layouts) else None
            return Joined(distinct_names(layouts[0].header), frame, counts, notes, points, doubt)
    return None
