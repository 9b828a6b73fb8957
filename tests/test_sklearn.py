"""The selector for scikit-learn's pipelines."""

import importlib
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks as checks

import gcor_cli
from gcor_cli.sklearn import GcorSelector

# Many of scikit-learn's checks fit on noise, of which nothing should be chosen.
on_noise = pytest.mark.filterwarnings("ignore:No features were selected")


@on_noise
@checks.parametrize_with_checks([GcorSelector(top=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@on_noise
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
        checks.check_global_set_output_transform_polars,
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_scikit_learns_checks_of_names_and_frames(check):
    check("GcorSelector", GcorSelector(top=2))


@pytest.fixture
def sales(random):
    """The amount follows the shop and, in a U, the heat."""
    shop, (heat, noise, error) = random.integers(3, size=600), random.normal(size=(3, 600))
    features = {
        "noise": pl.Series(np.where(noise > 1, np.nan, noise), nan_to_null=True),
        "shop": np.array(["north", "south", "west"])[shop],
        "day": [date(2025, 1, 1) + timedelta(int(days)) for days in random.integers(99, size=600)],
        "heat": heat,
        "open": random.random(600) < 0.5,
    }
    return pl.DataFrame(features), 4 * (shop == 1) + heat**2 + error / 4


FORMS = {
    "polars": lambda frame: frame,
    "pandas": lambda frame: frame.to_pandas().astype({"shop": "category", "noise": "Float64"}),
    "objects": lambda frame: frame.to_pandas().astype({"noise": "Float64"}).to_numpy(),
    "lists": lambda frame: frame.rows(),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_chooses_as_select_does(sales, form):
    frame, amount = sales
    steps = gcor_cli.select(frame.with_columns(amount=amount), "amount").steps
    selector = GcorSelector().fit(data := FORMS[form](frame), amount)
    assert [step.column for step in steps] == ["shop", "heat"]
    assert [step.gain for step in selector.selection_.steps] == pytest.approx([step.gain for step in steps])
    assert np.asarray(selector.transform(data)).tolist() == list(map(list, frame["shop", "heat"].rows()))
    assert GcorSelector(top=1).fit(data, amount).get_support(indices=True).tolist() == [1]


@pytest.mark.parametrize("form", ["pandas", "polars"])
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_frames_keep_their_names_and_types(sales, form, output):
    frame, amount = sales
    selector = GcorSelector().set_output(transform=output)
    chosen = selector.fit_transform(FORMS[form](frame), amount)
    assert type(chosen).__module__.startswith(form if output == "default" else output)
    assert list(chosen.columns) == list(selector.get_feature_names_out()) == ["shop", "heat"]
    assert chosen["shop"].to_list() == frame["shop"].to_list()
    # From one library to the other, it is scikit-learn that converts them.
    assert output not in ("default", form) or chosen["heat"].to_numpy().dtype == float


def test_a_search_tunes_it_within_a_pipeline(sales):
    frame, amount = sales
    encoder = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    pipeline = make_pipeline(GcorSelector(), encoder, LinearRegression())
    search = GridSearchCV(pipeline, {"gcorselector__top": [1, 2]}, cv=2).fit(frame.to_pandas(), amount)
    assert search.best_score_ > 0.5
    assert search.best_estimator_[:-1].get_feature_names_out()[0] == "onehotencoder__shop_north"


def test_names_and_indexes_cannot_mislead_it(random):
    y = random.normal(size=300)
    frame = pd.DataFrame({"target": random.normal(size=300), "a": random.normal(size=300), " a": y, "*": 1})
    frame.index = pd.Index(y, name="leak")
    selector = GcorSelector().fit(frame, pd.Series(y, index=np.arange(300)[::-1]))
    assert selector.get_feature_names_out().tolist() == [" a"]
    assert GcorSelector().fit(pl.from_pandas(frame), y).get_feature_names_out().tolist() == [" a"]


@pytest.mark.parametrize("dtype", [int, float, object])
def test_numbered_classes_have_no_order(random, dtype):
    """The feature tells the middle class from the two others, and so says nothing of the mean."""
    y = random.integers(3, size=600)
    features = np.column_stack([random.normal(size=600), y == 1])
    assert GcorSelector().fit(features, y.astype(dtype)).get_support().tolist() == [False, True]


def test_bad_input_is_a_value_error(sales):
    frame, amount = sales
    with pytest.raises(ValueError, match="`top`"):
        GcorSelector(top=0).fit(frame, amount)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        GcorSelector().fit(frame, amount[1:])


def test_without_the_extra_the_import_names_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "gcor_cli.sklearn")
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"needs the sklearn extra.*\[sklearn\]"):
        importlib.import_module("gcor_cli.sklearn")
