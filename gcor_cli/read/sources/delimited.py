"""CSV and its kin. It is what a file is taken for if no other source recognises it."""

from collections.abc import Sequence
from contextlib import suppress

from gcor_cli.core.errors import GcorError
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.small import Joined
lazy from gcor_cli.read.csv.parse import parse_csv
lazy from gcor_cli.read.csv.tidy import TidyFiles

NAME = "CSV"
SIGNATURES: tuple[bytes, ...] = ()
EXTENSIONS: tuple[str, ...] = (".csv", ".tsv")


def read(file: File, workspace: Workspace) -> Sheet:
    # Not at the top, so that a run on another format starts sooner.
    return parse_csv(file.in_utf8(workspace.reading, workspace.scratch), file.label, workspace)


def join(files: Sequence[File], workspace: Workspace) -> Joined | None:
    tidy = TidyFiles(workspace.reading)
    # Whatever is wrong with a file is reported when it is read by itself.
    with suppress(GcorError, OSError, UnicodeError):
        if all(tidy.add(file.in_utf8(workspace.reading, workspace.scratch), file.label) for file in files):
            return Joined(
                tidy.names, tidy.frame(), tidy.counts, tidy.notes, "likely" if tidy.has_commas else None
            )
    return None
