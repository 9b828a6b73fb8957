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
