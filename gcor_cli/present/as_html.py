"""The report: one page, with its data, styles and scripts inside it."""

import html
import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from string import Template

from gcor_cli.gate.results import Verdict
lazy from gcor_cli.analyses.report import Report
lazy from gcor_cli.present import on_call
lazy from gcor_cli.present.page.payload import payload

ASSETS = files("gcor_cli.present.page")
# The scripts are joined into one, and each may use at once what those before it define.
# Every script in scripts/typed comes after these, in the order of their names, and main.js comes last.
SCRIPTS = """
    data dom words names address parts
    summary history findings target by layout network groups minimap heatmap table
    grid pair column header
"""
STYLES = "theme layout parts drawings print"


def render(result: Report | Verdict) -> Iterator[bytes]:
    if isinstance(result, Verdict):
        yield from on_call.render(result)
        return
    data, script = payload(result), _script()
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=html.escape(data["title"]),
        style=_joined("styles", STYLES.split(), "css"),
        script=script,
        # The page's policy lets this one script run, and nothing load.
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )
    yield page.encode()


def _script() -> str:
    typed = sorted(file.name for file in (ASSETS / "scripts" / "typed").iterdir())
    names = [f"typed/{name.removesuffix('.js')}" for name in typed if name.endswith(".js")]
    return _joined("scripts", [*SCRIPTS.split(), *names, "main"], "js")


def _joined(folder: str, names: Iterable[str], suffix: str) -> str:
    return "\n".join((ASSETS / folder / f"{name}.{suffix}").read_text("utf-8") for name in names)
