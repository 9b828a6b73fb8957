"""`select` as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli import api
from gcor_cli.analyses.select import Selection
from gcor_cli.core.errors import GcorError, missing_extra
from gcor_cli.core.names import distinct_names

try:
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(str(missing_extra("`GcorSelector`", "sklearn")), name="sklearn") from error

# scikit-learn's classes are usually numbered, and their order means nothing.
MOST_CLASSES = 20


class GcorSelector(SelectorMixin, BaseEstimator):
    """Keeps up to `top` features, each chosen for what it adds to those before it.

    It keeps fewer if no other adds more than chance. Features may be numbers, text, categories or dates, with
    gaps. A target of up to 20 distinct whole numbers counts as classes.

    After `fit`, `selection_` is the result of `gcor_cli.select`, with the steps in the order of their choice.
    """

    def __init__(self, top: int | None = None) -> None:
        self.top = top

    def fit(self, X: Any, y: Any) -> Self:
        X = validate_data(self, X, skip_check_array=_is_frame(X), dtype=None, ensure_all_finite=False)
        if y is None:
            raise ValueError("GcorSelector requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if len(y) < 2:
            raise ValueError(f"GcorSelector needs two samples or more, and got {len(y)} sample(s).")
        given = getattr(self, "feature_names_in_", [f"x{at}" for at in range(X.shape[1])])
        *features, target = distinct_names([*given, "target"])
        outcome = _series(target, y)
        classes = [target] if _holds_classes(outcome) else []
        try:
            selection = api.select(_table(X, features, outcome), target, top=self.top, categorical=classes)
        except GcorError as error:
            raise ValueError(str(error)) from error
        assert isinstance(selection, Selection)
        self.selection_, self.support_ = selection, np.isin(features, selection.selected)
        return self

    def transform(self, X: Any) -> Any:
        """The chosen features, in their own order. A frame stays a frame, and so keeps its types."""
        check_is_fitted(self)
        if not _is_frame(X):
            return super().transform(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        places = self.get_support(indices=True).tolist()
        return X[:, places] if isinstance(X, pl.DataFrame) else X.iloc[:, places]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_frame(data: Any) -> bool:
    return isinstance(data, pl.DataFrame) or (hasattr(data, "iloc") and data.ndim == 2)


def _holds_classes(target: pl.Series) -> bool:
    if len(values := target.drop_nulls().unique()) > MOST_CLASSES or target.dtype.is_temporal():
        return False
    return bool((values.cast(pl.Float64, strict=False) % 1 == 0).all())


def _table(data: Any, names: list[str], target: pl.Series) -> Any:
    """Rows are matched by position, and a pandas index is no feature."""
    if isinstance(data, np.ndarray):
        return pl.DataFrame([*map(_series, names, data.T, strict=True), target])
    if isinstance(data, pl.DataFrame):
        return data.rename(dict(zip(data.columns, names, strict=True))).with_columns(target)
    return data.set_axis(names, axis=1).reset_index(drop=True).assign(**{target.name: target.to_numpy()})


def _series(name: str, values: NDArray[Any]) -> pl.Series:
    """Objects are typed from their text, as they would be in a CSV file."""
    if values.dtype != object:
        return pl.Series(name, values, nan_to_null=True)
    return pl.Series(name, [None if _is_missing(value) else str(value) for value in values], pl.String)


def _is_missing(value: object) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA will not say whether it does.
    is_itself = value == value
    return value is None or not isinstance(is_itself, bool | np.bool_) or not is_itself
