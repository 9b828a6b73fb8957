"""`make pictures`: the README's terminal view and report, from the sample data."""

import os
from io import StringIO

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

import gcor_cli
from benchmarks.browser import launched
from benchmarks.harness import BUILD
from gcor_cli.present import render

ROOT = BUILD.parent
SAMPLE = ROOT / "sample_data" / "bike_hire.csv"
IMAGES = ROOT / "docs" / "images"


def terminal_as_html():
    os.environ.update(COLUMNS="80", TERM="xterm-256color")
    view = b"".join(render(gcor_cli.matrix(SAMPLE, top=8, fold=True), "table", is_terminal=True))
    console = Console(file=StringIO(), record=True, width=80)
    console.print(
        Text("$ gcor sample_data/bike_hire.csv", style="bold"), Text.from_ansi(view.decode()), sep="\n"
    )
    style = "display: inline-block; padding: 16px; color: {foreground}; background: {background}"
    frame = f'<pre style="{style}">{{code}}</pre>'
    return console.export_html(theme=MONOKAI, inline_styles=True, code_format=frame)


if __name__ == "__main__":
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 1000})
        page.set_content(terminal_as_html())
        page.locator("pre").screenshot(path=IMAGES / "terminal.png")
        BUILD.mkdir(exist_ok=True)
        gcor_cli.report(SAMPLE).save(BUILD / "sample.html")
        page.goto((BUILD / "sample.html").as_uri())
        links = page.locator("#links").bounding_box()
        bottom = links["y"] + links["height"] + 24
        page.screenshot(
            path=IMAGES / "report.png", full_page=True, clip={"x": 0, "y": 0, "width": 1100, "height": bottom}
        )
