"""The HTML report, driven in a browser."""

import os
from pathlib import Path

import polars as pl
import pytest
from conftest import BIKES

import gcor_cli
from benchmarks.browser import CHROMIUM, chromium

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and not os.environ.get("GCOR_REQUIRE_BROWSER"):
        pytest.skip("the browser tests need Chromium on the PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def open_report(browser, gcor):
    """Every test also asserts that its page logs no error, raises no dialog and makes no request."""
    page, problems = browser.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url.endswith("/report.html") or problems.append(request.url))

    def open_page(*arguments):
        assert gcor("report", *arguments, "-o", "report.html").code == 0
        page.goto(Path("report.html").absolute().as_uri())
        return page

    yield open_page
    page.close()
    assert problems == []


def column(page, number):
    return page.locator(f"#pairs td:nth-child({number})").all_text_contents()


def test_hover_switch_and_click(open_report):
    page = open_report(BIKES, "--columns", "weather", "--columns", "rain_mm")
    canvas = page.locator("canvas")
    corner = {"x": canvas.bounding_box()["width"] - 9, "y": canvas.bounding_box()["height"] - 90}
    canvas.hover(position=corner)
    assert f"gCor {gcor_cli.matrix(BIKES)['weather', 'rain_mm']:.2f}" in page.inner_text("#tooltip")
    page.click("[data-measure=pred]")
    canvas.hover(position=corner)
    x, y = page.inner_text("#tooltip b").split(" → ")
    assert f"Pred {gcor_cli.matrix(BIKES, measure='pred')[x, y]:.2f}" in page.inner_text("#tooltip")
    canvas.click(position=corner)
    cells = page.locator("dialog td").all_text_contents()
    assert sum(int(cell) for cell in cells if cell != "·") == 5000 and "storm" in page.inner_text("dialog")


def test_keyboard(open_report):
    page = open_report(BIKES)
    page.focus("#viewport")
    page.keyboard.press("ArrowRight")
    names = page.inner_text("#tooltip b").split(" · ")
    page.keyboard.press("Enter")
    assert page.inner_text("#pair-title") == " and ".join(names)
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


def test_sort_and_filter(open_report):
    page = open_report(BIKES)
    assert (column(page, 1)[0], column(page, 2)[0]) == ("hires", "revenue")
    page.click("#pairs th:has-text('Adjusted')")
    assert column(page, 3) == sorted(column(page, 3)) and column(page, 3)[0] == "0.00"
    page.fill("#search", "HOUR")
    assert len(column(page, 1)) == 9
    page.select_option("#flag", "nonlinear")
    assert set(column(page, 2)) == {"hires", "revenue"}


def test_summary_predictors_findings_and_theme(open_report):
    page = open_report(BIKES, "--target", "weather", "--max-gcor", 0.95)
    for text in ("Nonlinear pairs", "missing values", "hires can stand for revenue", "'record'"):
        assert text in page.inner_text("#summary")
    assert page.locator("#predictors .row").first.text_content().startswith("rain_mm")
    assert "'hires' and 'revenue'" in page.inner_text("#findings")
    assert page.locator("#dendrogram path").count() == 9 and page.locator("#map circle").count() == 10
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_hostile_text_stays_text(open_report):
    pl.DataFrame({HOSTILE: [HOSTILE, "<!--"] * 50, "y": [0, 1] * 50}).write_parquet("<b>.parquet")
    page = open_report("<b>.parquet", "--target", HOSTILE, "--max-pred", 0.5)
    assert page.inner_text("h1") == "<b>.parquet" and column(page, 1) == [HOSTILE]
    page.click("#pairs tbody tr")
    assert HOSTILE in page.inner_text("#pair-title") and page.locator("img").count() == 0


def test_many_columns_zoom(open_report, random):
    pl.DataFrame(random.normal(size=(100, 120))).write_parquet("wide.parquet")
    page = open_report("wide.parquet")
    page.click("#zoom")
    page.hover("#viewport")
    assert page.evaluate("viewport.scrollWidth > viewport.clientWidth") and "column_" in page.inner_text(
        "#tooltip"
    )


def test_no_values(gcor):
    table = pl.DataFrame(
        {"who": ["Zelda", "zelda"] * 50, "pay": ["987654", "123456"] * 49 + ["secret", "123456"]}
    )
    table.write_csv("t.csv")
    arguments = ["report", "t.csv", "--max-gcor", 0.5, "--where", "who <> 'Ganon'"]
    shown, hidden = gcor(*arguments).out, gcor(*arguments, "--no-values").out
    for value in ("Zelda", "987654", "secret", "Ganon"):
        assert value in shown and value not in hidden
