"""Other tools, for the experiments that compare gcor with them. benchmarks/simulate.txt lists them."""

import gzip
from importlib.resources import files

import polars as pl


def alarm(rows):
    """A sample of the ALARM network of Beinlich and others (1989), which pgmpy ships, and its edges."""
    from pgmpy.readwrite import BIFReader

    text = gzip.decompress((files("pgmpy.utils") / "example_models" / "alarm.bif.gz").read_bytes())
    network = BIFReader(string=text.decode()).get_model()
    sample = network.simulate(rows, seed=0, show_progress=False)
    return pl.from_pandas(sample[sorted(sample)].astype(str)), list(network.edges())


def pc_links(table):
    from causallearn.search.ConstraintBased.PC import pc

    codes = table.select(pl.all().rank("dense") - 1).to_numpy().astype(int)
    graph, names = pc(codes, 0.01, "chisq", show_progress=False).G.graph, table.columns
    return [(names[x], names[y]) for x, y in zip(*graph.nonzero(), strict=True)]


def by_mutual_information(features, target, is_classes, top):
    """`features` is a pandas frame of numbers, and of categories for text."""
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    information = mutual_info_classif if is_classes else mutual_info_regression
    is_text = (features.dtypes == "category").to_numpy()
    scores = information(_as_numbers(features), target, discrete_features=is_text, random_state=0)
    return list(features.columns[(-scores).argsort()[:top]])


def by_mrmr(features, target, is_classes, top):
    from mrmr import mrmr_classif, mrmr_regression

    choose = mrmr_classif if is_classes else mrmr_regression
    text = list(features.select_dtypes("category"))
    table = _as_numbers(features).astype(dict.fromkeys(text, str))
    return choose(table, target, top, cat_features=text or None, cat_encoding="target", show_progress=False)


def _as_numbers(features):
    numbers = features.apply(lambda own: own.cat.codes if own.dtype == "category" else own.astype(float))
    return numbers.fillna(numbers.median()).fillna(0)
