"""Formats that gcor knows and does not read. They are refused by name, with the way to convert them."""

from typing import NamedTuple

from gcor_cli.core.errors import GcorError


class Format(NamedTuple):
    name: str
    signatures: tuple[bytes, ...]
    extensions: tuple[str, ...]
    remedy: str


def _by_pandas(reader: str) -> str:
    return f"Save it as CSV or Parquet, as with pandas.{reader}(…).to_parquet(…)"


FORMATS = [
    Format("a Stata file", (b"<stata_dta>",), (".dta",), _by_pandas("read_stata")),
    Format("an SPSS file", (b"$FL2", b"$FL3"), (".sav", ".zsav", ".por"), _by_pandas("read_spss")),
    Format(
        "a SAS file",
        (b"HEADER RECORD*******", bytes(12) + b"\xc2\xea\x81\x60"),
        (".sas7bdat", ".xpt"),
        _by_pandas("read_sas"),
    ),
    Format("an ORC file", (b"ORC\0", b"ORC\n"), (".orc",), _by_pandas("read_orc")),
    Format("an Avro file", (b"Obj\x01",), (".avro",), "Save it as Parquet."),
    Format("an R file", (b"RDX2\n", b"RDX3\n"), (".rds", ".rda", ".rdata"), "Save it with write.csv(…)"),
    Format("a zip archive", (), (".zip",), "Unpack it, or pipe it in: unzip -p {} | gcor"),
]


def refuse_by_name(label: str, start: bytes, suffix: str) -> None:
    for known in FORMATS:
        if start.startswith(known.signatures) or suffix in known.extensions:
            raise GcorError(
                f"{label} is {known.name}, which gcor does not read. {known.remedy.format(label)}"
            )
