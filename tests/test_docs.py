"""The docs are run, and the JSON outputs are held to their schema."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BIKES, ROOT
from jsonschema import Draft202012Validator

from benchmarks.reference import PAGE, STATISTICS_PAGE, reference, with_statistics
from gcor_cli.cli.commands import gcor as group

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
SCHEMA = json.loads((ROOT / "docs" / "schema.json").read_text())


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return [
        command
        for block in blocks(page, "sh|cron|yaml")
        for command in re.findall(r"(?<![/\w])gcor \S.*", block)
    ]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("sample_data").symlink_to(ROOT / "sample_data")
    shutil.copy(BIKES, "data.csv")


def test_the_tutorial(folder):
    script = "".join(blocks(TUTORIAL, "sh")).replace("gcor pairs", "gcor pairs -f table")
    shown = subprocess.check_output(["bash", "-ec", script], stdin=subprocess.DEVNULL, text=True)
    *outputs, _crontab = blocks(TUTORIAL, "text")
    assert all(output in shown for output in outputs) and "exit code 1" in shown


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page != TUTORIAL], ids=lambda page: page.name
)
def test_the_commands_in_a_page(folder, page):
    for command in commands(page):
        done = subprocess.run(
            ["bash", "-c", command], capture_output=True, stdin=subprocess.DEVNULL, text=True
        )
        assert done.returncode == 0 and "error" not in done.stderr, (command, done.stderr)


def test_the_python_example(folder):
    [code] = blocks(ROOT / "docs" / "python.md", "python")
    exec(code, names := {})
    assert names["predictors"]["x"][0] == "revenue"


def test_the_configuration_example(gcor, write):
    [content] = blocks(ROOT / "docs" / "checks.md", "toml")
    write(content, "gcor.toml")
    gcor("baseline", BIKES, "-o", "baseline.json")
    assert "Passed: no findings from 5 rules" in gcor("check", BIKES, "--sample", 4000).out


def test_the_example_of_many_tables(gcor, write):
    [content] = blocks(ROOT / "docs" / "watch.md", "toml")
    write(content.partition("\n")[2], "gcor.toml")
    write(BIKES.read_text(), "data.csv")
    assert gcor("watch", "hires").code == 0 and "SHOP_DATABASE_URL" in gcor("watch").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run: make reference"
    assert STATISTICS_PAGE.read_text() == with_statistics(), "run: make reference"


def test_the_reference_names_every_option():
    flags = {flag for command in group.commands.values() for own in command.params for flag in own.opts}
    listed = set(re.findall(r"-[\w-]+", reference()))
    assert {flag for flag in flags if flag.startswith("-")} <= listed


@pytest.mark.parametrize("name", group.commands)
def test_every_help_has_an_example(gcor, name):
    assert re.search(r"Examples?:\n +gcor ", gcor(name, "--help").out)


@pytest.mark.parametrize("name", group.commands)
def test_help_is_short_and_names_every_option(gcor, name):
    short, whole = (gcor(name, flag).out for flag in ("--help", "--help-all"))
    flags = {own.opts[-1] for own in group.commands[name].params if own.opts[-1].startswith("-")} - {
        "--help-all"
    }
    assert len(short.splitlines()) <= 50 and all(
        flags <= set(re.findall(r"-[\w-]+", text)) for text in (short, whole)
    )
    assert "Show the traceback" in whole and "Show the traceback" not in short


def test_version_and_completion(gcor, folder):
    assert re.fullmatch(r"gcor \d+\.\d+\.\d+\n", gcor("--version").out)
    for words, expected in (
        ("gcor ex", "plain,explain"),
        ("gcor x.csv --missing pa", "plain,pairwise"),
        ("gcor sam", "file,sam"),
    ):
        asked = {"_GCOR_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert expected in subprocess.check_output(["gcor"], env=os.environ | asked, text=True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["matrix", "-k", "scan"],
        ["matrix", "-m", "pearson", "-k", 30],
        ["pairs", "--target", "hires"],
        ["columns"],
        ["explain", "weather", "wind_ms"],
        ["explain", "hour", "hires"],
        ["check", "--max-gcor", 0.9, "--baseline", "old.json"],
        ["baseline"],
        ["diff", "old.json"],
        ["groups"],
        ["select", "--target", "hires", "--given", "hour"],
        ["pairs", "--by", "operator", "--via"],
    ],
)
def test_json_fits_its_schema(gcor, write, arguments):
    swapped = BIKES.read_text().replace("hour,weather,temperature_c", "temperature_c,sky,hour", 1)
    gcor("baseline", write(swapped), "-o", "old.json")
    command, *rest = arguments
    # The published schema allows later members. This one must describe every member that there is now.
    exact = {
        "$defs": SCHEMA["$defs"],
        "$ref": f"#/$defs/{'by' if '--by' in rest else command}",
        "unevaluatedProperties": False,
    }
    Draft202012Validator.check_schema(SCHEMA)
    Draft202012Validator(exact).validate(json.loads(gcor(command, BIKES, *rest, "-f", "json").out))
