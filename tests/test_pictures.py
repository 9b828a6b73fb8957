"""What the charts draw, read back from their SVG."""

import re
from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import pytest
from conftest import shops
from matplotlib.image import imread


@pytest.fixture
def draw(gcor):
    return lambda *arguments: ElementTree.fromstring(gcor(*arguments, "-k", 3, "-f", "svg").out)


def places(svg, label):
    texts = (text for text in svg.iterfind(".//{*}text") if text.text == label)
    return [(float(text.get("x")), float(text.get("y"))) for text in texts]


def is_at(svg, cell, row, column):
    """Whether the cell's text is level with the one label and above the other."""
    [(x, y)] = places(svg, cell)
    is_in_row = any(abs(y - label_y) < 5 for _, label_y in places(svg, row))
    return is_in_row and any(abs(x - label_x) < 5 for label_x, _ in places(svg, column))


def pixels(svg):
    """The heat map's red, green and blue, with a pixel for each cell."""
    link = svg.find(".//{*}image").get("{http://www.w3.org/1999/xlink}href")
    return imread(BytesIO(b64decode(link.split(",")[1])))[..., :3]


def test_the_heat_map_is_darker_where_stronger(draw, shops_csv):
    svg = draw(shops_csv, "-m", "pred")
    assert is_at(svg, "0.74", "shop", "sale") and is_at(svg, "0.64", "sale", "shop")
    lightness = pixels(svg).sum(axis=2)
    assert lightness[0, 1] < lightness[1, 0]


def test_the_grid_of_a_pair(draw, shops_csv):
    svg = draw("explain", shops_csv, "shop", "sale")
    assert is_at(svg, "90", "u", "a") and is_at(svg, "40", "v", "b")
    red, _, blue = pixels(svg).transpose(2, 0, 1)
    assert (blue > red).tolist() == [[False, True, True], [True, False, False]]


def test_a_predictors_dot_lies_in_its_interval(draw, write):
    # With this many rows, the interval of gCor (0.68) is well short of Pred (0.74).
    svg = draw("pairs", write(shops([[1800, 200], [400, 800], [200, 600]]).write_csv()), "--target", "sale")
    [(zero, _)], [(one, _)] = places(svg, "0.0"), places(svg, "1.0")
    dot = float(svg.find(".//*[@id='PathCollection_1']//{*}use").get("x"))
    line = svg.find(".//*[@id='LineCollection_1']/{*}path").get("d")
    low, high = map(float, re.findall(r"[ML] (\S+)", line))
    assert (dot - zero) / (one - zero) == pytest.approx(0.741, abs=0.002)
    assert low < dot < high
