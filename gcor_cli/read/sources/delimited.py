"""CSV and its kin. It is what a file is taken for if no other source recognises it."""

from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File

NAME = "CSV"
SIGNATURES: tuple[bytes, ...] = ()
EXTENSIONS: tuple[str, ...] = (".csv", ".tsv")


def read(file: File, workspace: Workspace) -> Sheet:
    # Not at the top, so that a run on another format starts sooner.
    from gcor_cli.read.csv.parse import parse_csv

    return parse_csv(file.in_utf8(workspace.reading, workspace.scratch), file.label, workspace)
