"""The report's page, driven in Chromium and in Firefox."""

import os
import re
import subprocess
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, ROOT
from playwright.sync_api import expect
from test_learned import days, orders

import gcor_cli
from benchmarks.browser import PROGRAMS, launched, on_path
from gcor_cli.analyses import report as reports
from gcor_cli.core.options import ADJUSTED_FLAGS
from gcor_cli.rules import Drift, Expected, Leak, Redundant

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
HOSTILE = "</script><img src=x onerror=alert(1)> &x=#%"
PHONE = {"width": 390, "height": 800}
VIEWS = ("", "x=date&y=depot_kwh", "column=hires", "column=record")


def require(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("GCOR_REQUIRE_BROWSER") else pytest.skip)(f"this test needs {what}")


def wide_name(number):
    return f"measurement_of_sensor_{number:03}_averaged_over_the_day"


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    require(PROGRAMS[request.param], f"{request.param} on the PATH")
    with launched(request.param) as running:
        yield running


@pytest.fixture(scope="module")
def bikes():
    rules = [Redundant(limit=0.2), Leak("revenue"), Expected("hour", "hires", limit=0.5)]
    return gcor_cli.report(BIKES, target="revenue", rules=rules, where="hour >= 0", by="weather", select=True)


@pytest.fixture(scope="module")
def wide():
    """Columns 2i and 2i + 1 are related, less so as i grows."""
    values = np.random.default_rng(0).normal(size=(500, 120))
    values[:, 1::2] += values[:, ::2] * np.linspace(4, 1, 60)
    return gcor_cli.report(pl.DataFrame(values, [wide_name(number) for number in range(120)]))


@pytest.fixture
def show(browser, tmp_path):
    """Every test also asserts that its page logs no error, raises no dialog and makes no request."""
    page, problems, path = browser.new_page(), [], tmp_path / "report.html"
    page.set_default_timeout(10_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or problems.append(sent))

    def open_page(report, address="", size=None):
        report.save(path)
        if size:
            page.set_viewport_size(size)
        page.goto("about:blank")
        page.goto(f"{path.as_uri()}#{address}")
        page.wait_for_selector("main h1")
        return page

    yield open_page
    page.close()
    assert problems == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(one => one.getBoundingClientRect().toJSON())")


def back(page, selector):
    page.evaluate("history.back()")
    page.wait_for_selector(selector)


def reload(page):
    page.reload()
    page.wait_for_selector("main h1")


def test_every_term_is_defined(show, bikes):
    page = show(bikes)
    assert "from 0 to 1" in page.inner_text(".lead") and "hour >= 0" in page.inner_text("#subset")
    terms = dict(zip(texts(page, "#about dt"), texts(page, "#about dd"), strict=True))
    for name in (*ADJUSTED_FLAGS, "k", "via", "direct", *texts(page, "#pairs th button")):
        assert terms[name]
    assert page.get_attribute("#pairs .tag.nonlinear", "title") == terms["nonlinear"]


def test_the_list_shows_the_scores_of_pairs(show):
    page, listed = show(gcor_cli.report(BIKES)), gcor_cli.pairs(BIKES, via=True).table
    page.click("#pairs .more")
    for row, pair in zip(page.locator("#pairs tbody tr").all(), listed.iter_rows(named=True), strict=True):
        names, gcor, _, explained, pred, pearson, q = row.locator("td").all_text_contents()
        via = ["via", pair["via"], f"({pair['remains']:.2f} remains)"] if pair["via"] else []
        flags = [flag for flag in pair["flags"] if flag != "thin"]
        assert names == " ".join([pair["x"], "and", pair["y"], *via, *flags])
        assert (gcor, pred) == (
            f"{pair['gcor_adj']:.2f}",
            "{pred_xy_adj:.2f} / {pred_yx_adj:.2f}".format(**pair),
        )
        assert explained == "{explained_xy:.0%} / {explained_yx:.0%}".format(**pair)
        assert pearson == ("–" if pair["pearson"] is None else f"{pair['pearson']:z.2f}")
        assert q == ("< 0.001" if pair["q_value"] < 0.001 else f"{pair['q_value']:.2g}")


def test_findings_are_folded_by_rule_and_lead_to_their_pairs(show, bikes):
    page = show(bikes)
    assert texts(page, ".rule b") == ["redundant", "leak revenue", "expected hour hires"]
    assert texts(page, ".rule > .tag") == ["passed"] and page.locator(".finding:visible code").count() == 0
    assert f"{len(bikes.verdict.outcomes[0].findings)} findings" in page.inner_text(".rule summary")
    page.locator(".rule summary").nth(1).press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("hires and revenue")
    assert "'hires' predicts 'revenue'" in page.inner_text("#own-findings")
    back(page, "#findings")
    expect(page.locator(":focus")).to_have_text("See the pair")


def test_a_learned_finding_shows_its_history(show, tmp_path):
    gcor_cli.baseline(days(range(10)), batch="date:day").save(tmp_path / "past.json")
    rules, broken = [Drift(tmp_path / "past.json")], orders(11)
    broken = broken.with_columns(coupon=pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("id") % 97 / 97))
    page = show(gcor_cli.report(broken, rules=rules))
    page.click(".rule summary")
    page.click(".finding a:has-text('coupon')")
    expect(page.locator(".history text.now")).to_have_text("now 50%")
    [now], past = boxes(page, ".history circle.now"), boxes(page, ".history circle:not(.now)")
    limit = min(box["y"] for box in boxes(page, ".history line"))
    assert len(past) == 10 and now["y"] < limit < min(box["y"] for box in past)

    page = show(gcor_cli.check(pl.concat([orders(10), broken]), rules, batch="date:day"))
    assert page.locator(".strip i").evaluate_all("all => all.map(own => own.className)") == [
        "passed",
        "failed",
    ]
    [failed], [band], [passed] = (boxes(page, f"path{own}") for own in (".failed", ".band", "[class=dots]"))
    assert failed["y"] < band["y"] < passed["y"] and "2025-01-17" in page.inner_text(".causes")


def test_the_network_has_the_direct_links_and_the_rest_name_their_go_between(show, random):
    walk = random.normal(size=(4000, 3)).cumsum(axis=1)
    page = show(gcor_cli.report(pl.DataFrame(walk, ["a", "b", "c"])))
    assert sorted(text[:7] for text in texts(page, ".link title")) == ["a and b", "b and c"]
    assert texts(page, "#pairs td:first-child")[2] == "a and c via b (0.00 remains)"
    page.select_option("#filter-flag", "direct")
    expect(page.locator("#pair-count")).to_contain_text("2 pairs")
    page.click(".node:has-text('a')")
    page.click("#partners .line:has-text('via b')")
    expect(page.locator(".flag")).to_contain_text("Once b is known")


def test_groups_and_steps(show, random):
    shop, (x, z, noise) = np.arange(2000) % 2, random.normal(size=(3, 2000))
    table = pl.DataFrame({"shop": shop, "x": x + 5 * shop, "z": z, "y": 6 * shop - x + z / 2 + noise / 4})
    page = show(gcor_cli.report(table, by="shop", target="y", select=True))
    steps = gcor_cli.select(table, target="y").steps
    assert texts(page, "#steps a") == [step.column for step in steps]
    assert texts(page, "#steps b") == [f"{step.explained:.1%}" for step in steps]
    assert "x → y reverses" in page.inner_text("#by summary")
    page.click("#by .onward a")
    expect(page.locator("#own-groups .line > span:first-child")).to_have_text(
        ["All rows ↗ rising", "0 (1,000 rows) ↘ falling", "1 (1,000 rows) ↘ falling"]
    )
    [own] = gcor_cli.pairs(table.filter(shop=1), target="y").table.filter(x="x")["pred_xy_adj"]
    assert texts(page, "#own-groups .line > b")[2] == f"{own:.2f}"


def test_the_names_around_a_hub_do_not_overlap(show, random):
    hub = random.normal(size=3000)
    spokes = {f"spoke_{number}": hub + random.normal(size=3000) for number in range(14)}
    nodes = boxes(show(gcor_cli.report(pl.DataFrame({"hub": hub, **spokes})), size=PHONE), ".node rect")
    assert len(nodes) == 15
    for a, b in combinations(nodes, 2):
        assert min(a["right"], b["right"]) <= max(a["x"], b["x"]) or abs(a["y"] - b["y"]) >= a["height"]


def test_a_predictor_keeps_its_figure_and_its_flags(show, bikes):
    page = show(bikes)
    line = page.locator("#target .line", has_text="hour")
    figure, flags = line.locator("> b").text_content(), line.locator(".tag").all_text_contents()
    line.click()
    expect(page.locator(".lead").first).to_contain_text(f"hour predicts revenue with adjusted Pred {figure}")
    assert texts(page, ".flag .tag:not(.direct, .via)") == flags and "nonlinear" in flags


def test_the_grid_is_at_the_pairs_own_k_and_the_right_way_round(show):
    x = np.linspace(-1, 1, 300)
    page = show(gcor_cli.report(pl.DataFrame({"x": x, "y": x**2}), k="scan"), "x=x&y=y")
    counts = "rows => rows.map(row => [...row.cells].slice(1).map(cell => Number(cell.dataset.count)))"
    grid = np.array(page.eval_on_selector_all(".grid tbody tr", counts))
    assert grid.shape == (4, 4) and grid.sum() == 300
    assert grid[0, 0] and not grid[0, 1] and grid[3, 1] and not grid[3, 0]
    page.click("text=Swap the axes")
    expect(page.locator("h1")).to_have_text("y and x")
    assert page.eval_on_selector_all(".grid tbody tr", counts) == grid[::-1].T[::-1].tolist()


def test_the_tree_marks_the_groups_of_the_list(show, random):
    columns = dict(zip("ace", random.normal(size=(3, 900)), strict=True))
    page = show(gcor_cli.report(pl.DataFrame(columns | {"b": columns["a"] * 2, "d": -columns["c"]})))
    listed = [sorted(item.locator("a").all_text_contents()) for item in page.locator("#groups li").all()]
    assert sorted(listed) == [["a", "b"], ["c", "d"]] and page.locator(".tree path.grouped").count() == 2
    marked = "all => all.map(mark => [mark.previousSibling.firstChild.data, Number(mark.textContent)])"
    numbers = dict(page.eval_on_selector_all(".tree text.grouped", marked))
    assert numbers == {name: number for number, group in enumerate(listed, start=1) for name in group}


def test_filters_match_whole_names_and_outlast_back_and_reload(show):
    page = show(gcor_cli.report(pl.read_csv(BIKES).rename({"hour": "r"})))
    page.fill("#filter-name", "R")
    expect(page.locator("#pair-count")).to_contain_text("9 pairs")
    page.select_option("#filter-flag", "nonlinear")
    page.click("#pairs th:has-text('Adjusted gCor') button")
    scores, rows = texts(page, "#pairs td:nth-child(2)"), texts(page, "#pairs tbody a")
    assert scores == sorted(scores) and rows == ["r and revenue", "r and hires"]
    page.locator("#pairs tbody a").first.click()
    page.wait_for_selector(".grid")
    reload(page)
    assert page.inner_text("h1") == "r and revenue"
    back(page, "#pairs")
    for _ in range(2):
        assert texts(page, "#pairs tbody a") == rows
        assert (page.input_value("#filter-name"), page.input_value("#filter-flag")) == ("R", "nonlinear")
        expect(page.locator("#pairs tbody a").first).to_be_in_viewport()
        reload(page)


def test_any_column_can_be_found(show, wide, bikes):
    page = show(wide)
    page.fill("#search", "_119_")
    page.press("#search", "Enter")
    expect(page.locator("h1")).to_have_text(wide_name(119))
    assert texts(page, "#partners .name")[0] == wide_name(118)
    assert "numbers" in page.inner_text("#values") and page.locator(".histogram i").count() == 10
    assert sum(map(int, texts(page, ".levels b"))) == 500
    assert "nearly every value is different" in show(bikes, "column=record").inner_text(".flag")
    assert show(bikes, "column=nothing").inner_text("h1") == "Not in this report"


def test_a_click_opens_the_pair_in_the_tooltip(show, wide):
    page = show(wide, "section=matrix")
    page.click(".minimap canvas", position={"x": 200, "y": 100})
    page.hover(".heat tbody tr:nth-child(9) td:nth-child(4)")
    page.evaluate("scrollBy(0, 60)")
    box = page.locator(".heat tbody tr:nth-child(12) td:nth-child(4)").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    names = page.inner_text("#tooltip b")
    assert names.startswith(page.get_attribute(".heat tbody tr:nth-child(12) a", "title"))
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.locator("h1")).to_have_text(names)


def test_the_heat_map_runs_from_row_to_column(show):
    report = gcor_cli.report(BIKES, columns=["weather", "rain_mm"])
    page, [pair] = show(report, "measure=explained"), report.pairs.to_dicts()
    shares = {pair["x"]: f"{pair['explained_xy']:.0%}", pair["y"]: f"{pair['explained_yx']:.0%}"}
    assert (
        dict(zip(texts(page, ".heat tbody th"), texts(page, ".heat tbody td:not(.self)"), strict=True))
        == shares
    )


def test_the_cursor_stays_in_view(show, wide):
    page = show(wide, size={"width": 900, "height": 400})
    page.focus(".heat [tabindex='0']")
    for key in ["PageDown"] * 4 + ["ArrowDown"] * 20:
        page.keyboard.press(key)
    cursor = page.locator(".heat td:focus")
    expect(cursor).to_be_in_viewport(ratio=1)
    row, column = map(int, cursor.get_attribute("data-place").split(","))
    assert row - column == 19 and column > 40
    assert cursor.evaluate("cell => getComputedStyle(cell).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(
        " and ".join(wide.columns[wide.order[at]] for at in (row, column))
    )


def test_the_key_is_true_in_both_themes(show, bikes):
    page, seen = show(bikes), set()
    colour = "one => getComputedStyle(one).backgroundColor"
    for _ in range(2):
        strongest = page.locator(".heat td", has_text=re.compile(r"0\.9\d")).first.evaluate(colour)
        assert strongest == page.locator("#matrix .swatch:not(.blank)").last.evaluate(colour)
        seen.add(strongest)
        page.click("#theme")
    assert len(seen) == 2


def test_a_phone_shows_everything_whole(show, bikes, wide):
    for report, address in [*((bikes, address) for address in VIEWS), (wide, "")]:
        page = show(report, address, PHONE)
        assert max(box["right"] for box in boxes(page, "main :is(table, svg, .line, h1)")) <= PHONE["width"]
    assert page.locator("#pairs tbody td:nth-child(2)").first.is_visible()
    for selector in (".heat tbody th", ".node text"):
        labels = texts(page, selector)
        assert len(set(labels)) == len(labels) > 5 and all(re.search(r"….*\d\d", label) for label in labels)


def test_print(show, bikes, wide):
    page = show(wide, size={"width": 1400, "height": 800})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    printed = "one => one.clientWidth * getComputedStyle(one).getPropertyValue('--print-scale')"
    assert max(page.eval_on_selector_all(".heat, svg", f"all => all.map({printed})")) <= 640
    assert page.evaluate("getComputedStyle(document.querySelector('.heat td')).printColorAdjust") == "exact"
    show(bikes).evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".finding code:visible").count() > 10
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".finding code:visible").count() == 0
    assert show(bikes, VIEWS[1]).locator("table").count() == 1


def test_the_printed_pdf(show, bikes, browser, tmp_path):
    require(on_path("pdftotext"), "pdftotext, of poppler-utils")
    # playwright hands Firefox the size of the paper in inches, where it expects centimetres.
    inch = 2.54 if browser.browser_type.name == "firefox" else 1

    def printed(address):
        page = show(bikes, address, PHONE)
        page.pdf(path=tmp_path / "page.pdf", width=f"{8.27 * inch}in", height=f"{11.7 * inch}in")
        text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
        return page, " ".join(text.split())

    page, text = printed("")
    for words in (
        *texts(page, "h2"),
        *texts(page, ".ranged > i"),
        "record skipped",
        "gcor explain",
        "Pearson q",
    ):
        assert words in text
    assert "Find a column" not in text and "Sort by" not in text
    page, text = printed("x=hour&y=hires")
    assert all(
        " ".join(row.locator("td").all_text_contents()) in text
        for row in page.locator(".grid tbody tr").all()
    )


def test_hostile_text_stays_text(show, tmp_path):
    pl.DataFrame({HOSTILE: [HOSTILE, "<!--"] * 50, "y": [0, 1] * 50}).write_parquet(tmp_path / "<b>.parquet")
    page = show(gcor_cli.report(tmp_path / "<b>.parquet", target=HOSTILE, rules=[Leak(HOSTILE)]))
    assert page.inner_text("h1") == "<b>.parquet" and page.locator("img").count() == 0
    page.click("#pairs tbody a")
    expect(page.locator("h1")).to_have_text(f"y and {HOSTILE}")
    assert HOSTILE in texts(page, ".grid th") and page.locator("img").count() == 0


def test_links_work_inside_a_notebook(show, bikes):
    class Notebook:
        def save(self, path):
            path.write_text(
                f"<!doctype html><meta charset=utf-8><main><h1>Cell</h1>{bikes._repr_html_()}", "utf-8"
            )

    frame = show(Notebook()).frame_locator("iframe")
    frame.locator("#summary .line").first.click()
    expect(frame.locator("h1")).to_have_text("hires and revenue")
    frame.locator("#theme").click()
    frame.locator(".back").click()
    frame.locator("#filter-name").fill("hour")
    expect(frame.locator("#pair-count")).to_contain_text("9 pairs")


def test_a_phone_shows_every_count_of_a_grid(show, random):
    x = random.normal(size=60_000)
    report = gcor_cli.report(pl.DataFrame({"x": x, "y": x + random.normal(size=len(x)) / 3}))
    page, grid = show(report, "x=x&y=y", PHONE), report.grids["x", "y"]
    assert grid.counts.shape == (17, 17) and grid.counts.max() > 1000
    for button, counts in (("Rows", grid.counts), ("Rows if unrelated", grid.expected)):
        page.click(f"#grid button:text-is('{button}')")
        shown = [int(text.replace("·", "0")) for text in texts(page, ".grid .count")]
        assert shown == pytest.approx(counts.T[::-1].ravel(), abs=0.5)
        for cell, count in zip(boxes(page, ".grid tbody td"), boxes(page, ".grid .count"), strict=True):
            assert count["width"] <= cell["width"] and count["height"] <= cell["height"]
    page = show(report, "column=x", PHONE)
    assert sum(int(text.replace(",", "")) for text in texts(page, ".histogram .count")) == len(x)
    assert all(a["right"] <= b["x"] for a, b in pairwise(boxes(page, ".histogram .count")))


def test_a_hover_title_holds_only_a_name_or_a_definition(show, bikes):
    known = {*texts(show(bikes), "#about dd"), *bikes.columns, "Light or dark"}
    for address in VIEWS:
        titles = show(bikes, address).eval_on_selector_all("[title]", "all => all.map(one => one.title)")
        assert set(titles) <= known


def test_a_predictors_interval_is_visible_and_is_the_one_on_its_page(show, bikes):
    page, predictors = show(bikes, size=PHONE), bikes.predictors
    ranges = [f"{low:.2f} to {high:.2f}" for low, high in predictors.bounds.T]
    assert page.locator("#target .ranged > i:visible").all_text_contents() == ranges
    at = predictors.table["x"].index_of("hour")
    for address in ("x=hour&y=revenue", "x=revenue&y=hour"):
        page = show(bikes, address)
        assert f"(95% interval {ranges[at]})" in page.inner_text(".lead")
        assert f"{ranges[at]} adjusted Pred, hour → revenue" in texts(page, ".figures dd")


def test_a_phone_sorts_by_any_figure(show, bikes):
    page = show(bikes, size=PHONE)
    for title in texts(page, "#pairs th button"):
        page.select_option("#filter-sort", label=f"Sort by {title}")
        expect(page.locator("#pairs th:visible")).to_have_text(["Pair", title])
        assert max(box["right"] for box in boxes(page, "#pairs td")) <= PHONE["width"]
    page.select_option("#filter-sort", "pearson")
    for sign in (-1, 1):
        shown = page.locator("#pairs td:not(:first-child):visible").all_text_contents()
        values = [sign * float(text) for text in shown if text != "–"]
        assert values == sorted(values) and len(set(values)) > 5
        page.click("#pairs th button:visible")


def test_japanese_input(show, random):
    page = show(gcor_cli.report(pl.DataFrame(random.normal(size=(50, 3)), ["ｶﾞｽ代", "ＧＤＰ２", "売上1"])))
    for typed, name in (("ガス", "ｶﾞｽ代"), ("gdp2", "ＧＤＰ２"), ("　売上１", "売上1")):
        page.fill("#filter-name", typed)
        expect(page.locator("#pair-count")).to_contain_text("2 pairs")
        page.fill("#search", typed)
        assert texts(page, ".suggestions a") == [name]
    press = "(input, key) => input.dispatchEvent(new KeyboardEvent('keydown', {...key, bubbles: true}))"
    address = page.url
    for key in ("Enter", "ArrowDown", "Escape"):
        for sign in ({"isComposing": True}, {"keyCode": 229}):
            page.locator("#search").evaluate(press, {"key": key, **sign})
    expect(page.locator("#search:focus")).to_have_value("　売上１")
    assert page.url == address
    page.press("#search", "Enter")
    expect(page.locator("h1")).to_have_text("売上1")


def test_small_groups_carry_a_caution(show):
    shop = np.repeat(["big", "tiny", "lone"], [400, 5, 1])
    x = pl.Series([True, False] * 202 + [True, None])
    page = show(gcor_cli.report(pl.DataFrame({"shop": shop, "x": x, "y": x}), by="shop"))
    assert texts(page, "#by h3") == ["big (400 rows)", "tiny (5 rows) small"]
    [big, tiny] = (texts(card, ".line")[0] for card in page.locator("#by .cards > *").all())
    assert (big, tiny) == ("x and y1.00", "x and y chance1.00")
    [small, skipped] = texts(page, "#by .flag")
    assert "under 20 rows" in small and skipped.endswith("could not be scored: lone.")


def test_every_pair_says_what_became_of_its_groups(show, random, monkeypatch):
    shop, (x, *noise) = np.arange(2000) % 2, random.normal(size=(5, 2000))
    related = {name: x * shop + own / 2 for name, own in zip("abc", noise, strict=False)}
    table = pl.DataFrame({"shop": shop, **related, "z": noise[3]})

    def words(report, x, y):
        return show(report, f"x={x}&y={y}").inner_text("#own-groups")

    report = gcor_cli.report(table, by="shop")
    assert "More differ" not in show(report).inner_text("#by")
    assert "does not differ" in words(report, "a", "z") and "makes the groups" in words(report, "a", "shop")
    assert "only on the pairs of z" in words(gcor_cli.report(table, by="shop", target="z"), "a", "b")
    last = report.comparison.contrasts[2]
    assert "All rows" in words(report, last.x, last.y)
    monkeypatch.setattr(reports, "CONTRAST_SCORES", 4)
    monkeypatch.setattr(reports, "FEWEST_CONTRASTS", 1)
    report = gcor_cli.report(table, by="shop")
    assert "More differ than the 2 " in show(report).inner_text("#by")
    assert "not among the 2 " in words(report, last.x, last.y)


@pytest.mark.parametrize("size", [8, 30])
def test_a_connected_drawing_leaves_out_no_direct_link(show, random, size):
    """A hidden cause links every two columns directly."""
    report = gcor_cli.report(pl.DataFrame(random.normal(size=(2000, size)) + random.normal(size=(2000, 1))))
    page, direct = show(report), report.pairs.filter("direct")["x", "y"].rows()
    assert page.locator(".link.faint").count() > 5
    for drawing in page.locator(".network svg").all():
        names = texts(drawing, ".node title")
        drawn = [title.split(":")[0] for title in texts(drawing, ".link title")]
        assert sorted(drawn) == sorted(f"{x} and {y}" for x, y in direct if x in names and y in names)


def test_a_line_bends_around_a_name(show):
    page, row = show(gcor_cli.report(BIKES)), [{"x": x, "y": 12, "width": 80} for x in (50, 200, 350)]
    script = (ROOT / "gcor_cli/present/page/scripts/typed/links.js").read_text("utf-8")
    shared = "const NODE_HEIGHT = 24, range = (count) => [...Array(count).keys()];"
    curves = f"row => {{ {shared} {script}; return [1, 2].map(end => curveAround(row[0], row[end], row)); }}"
    near, far = page.evaluate(curves, row)
    assert [point["y"] for point in near["points"]] == pytest.approx([12] * len(near["points"]))
    assert min(abs(point["y"] - 12) for point in far["points"] if abs(point["x"] - 200) <= 40) > 12


def test_the_list_filters_by_via(show, bikes):
    page, count = show(bikes), bikes.pairs["via"].count()
    page.select_option("#filter-flag", "via")
    expect(page.locator("#pair-count")).to_have_text(f"{count} pairs flagged via")
    assert count > 1 and all(" via " in text for text in texts(page, "#pairs td:first-child"))


@pytest.mark.parametrize("reloads", [False, True])
def test_the_link_back_leads_to_the_readers_place(show, bikes, reloads):
    page = show(bikes, "section=pairs")
    link = page.locator("#pairs tbody a").nth(3)
    link.focus()
    name, place = link.text_content(), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.locator("article h1 a").first.click()
    page.wait_for_selector("#partners")
    if reloads:
        reload(page)
    page.click(".back")
    page.wait_for_selector("#pairs")
    assert page.evaluate("scrollY") == pytest.approx(place, abs=1) and place > 1000
    assert reloads or page.text_content(":focus") == name


def test_the_menu_leads_to_the_same_section_again(show, bikes):
    page = show(bikes)
    for _ in range(2):
        page.click("nav a:text-is('Pairs')")
        expect(page.locator("#pairs h2")).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")


def test_the_theme_outlasts_a_reload(show, bikes):
    page, colour = show(bikes), "getComputedStyle(document.body).backgroundColor"
    for _ in range(2):
        before = page.evaluate(colour)
        page.click("#theme")
        reload(page)
        assert page.evaluate(colour) != before


def test_a_search_moves_the_heat_map_to_its_column(show, wide):
    page, name = show(wide), wide.columns[wide.order[90]]

    def assert_is_shown():
        expect(page.locator(".heat tbody .sought")).to_have_attribute("aria-label", name)
        expect(page.locator(".heat td:focus")).to_have_attribute("data-place", "90,90")
        expect(page.locator(".heat td:focus")).to_be_in_viewport()
        page.click(".minimap canvas", position={"x": 5, "y": 5})
        expect(page.locator(".sought")).to_have_count(0)

    for box in ("#heat-search", "#heat-search", "#search"):
        page.fill(box, name)
        page.press(box, "Enter")
        if box == "#search":
            page.click("text=Show it in the heat map")
        assert_is_shown()
    reload(page)
    expect(page.locator(".sought")).to_have_count(2)


def test_show_more_hands_the_focus_to_the_first_new_item(show, random):
    """Its lists have links, folds, and findings with neither."""
    shop, x = np.arange(600) % 2, random.normal(size=(600, 1))
    table = pl.DataFrame(x * shop[:, None] + random.normal(size=(600, 7)) / 3).with_columns(shop=shop)
    lone = table.with_columns(shop=np.maximum(np.arange(600) - 587, 0))
    reached = set()
    for report in (
        gcor_cli.report(table, by="shop"),
        gcor_cli.report(lone, by="shop", rules=[Redundant(limit=0.9)]),
    ):
        page = show(report)
        page.evaluate("document.querySelectorAll('.rule').forEach(rule => rule.open = true)")
        for button in page.locator(".more:visible").element_handles():
            items = "button => button.closest('.panel').querySelector('ul, tbody').children"
            shown = button.evaluate(f"{items}.length")
            button.press("Enter")
            assert button.evaluate(f"{items}[{shown}].contains(document.activeElement)")
            reached.add(page.evaluate("document.activeElement.localName"))
    assert reached == {"a", "summary", "li"}


def test_skipped_columns_are_called_skipped(show):
    report = gcor_cli.report(pl.read_csv(BIKES).with_columns(city=pl.lit("Bath")), values=False)
    page = show(report)
    assert "10 columns scored · 2 skipped" in page.inner_text("#introduction")
    assert texts(page, ".skips li") == [
        "record skipped nearly every value is different; --categorical keeps it",
        "city skipped it has only one value",
    ]
    page.fill("#search", "city")
    assert texts(page, ".suggestions a") == ["city skipped"]
    page.press("#search", "Enter")
    expect(page.locator(".flag")).to_have_text("skipped This column has no scores: it has only one value.")


@pytest.mark.parametrize(("theme", "size"), [("light", None), ("dark", PHONE)])
def test_accessibility(show, bikes, wide, theme, size):
    require(AXE.exists(), "axe-core: npm install")
    for report, address in [*((bikes, address) for address in VIEWS), (wide, "")]:
        page = show(report, address, size)
        page.evaluate(f"document.documentElement.dataset.theme = '{theme}'")
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        page.evaluate(f"() => {{ {AXE.read_text('utf-8')} }}")
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found] == []


def test_a_pair_over_time(show, random):
    x = random.normal(size=403).cumsum()
    report = gcor_cli.report(pl.DataFrame({"t": np.arange(400), "spend": x[3:], "sales": x[:-3]}))
    marks = []
    for address in ("x=spend&y=sales", "x=sales&y=spend"):
        page = show(report, address, PHONE)
        expect(page.locator("#time")).to_contain_text("spend leads by 3 steps")
        assert page.locator("#time svg path").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        marks.append(float(page.locator("#time .marked").get_attribute("x1")))
    assert marks[0] > marks[1]


def test_the_summary_folds_families(show, random):
    qty, unit, noise = random.integers(1, 50, size=(3, 600))
    table = pl.DataFrame({"qty": qty, "unit": unit, "price": qty * unit, "weight": qty + noise})
    families, strongest, *_ = texts(show(gcor_cli.report(table)), "#summary .panel")
    assert "price = qty × unit" in families
    assert "qty and weight" in strongest and "price" not in strongest
