"""A pair's score. `gate.scores` measures it, and its limit is the user's."""

from gcor_cli.gate.statistics.statistic import Breach, Statistic


class Moved(Statistic):
    """With `--max-drift`, and in `diff`: the adjusted gCor of each pair"""

    name = cause = "moved"
    title = "adjusted gCor"

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        if (way := breach.key.member) in ("rises", "falls"):
            return f"now {way} with {other!r}, and used to {'fall' if way == 'rises' else 'rise'}"
        # Of a weak pair, a baseline may know only a bound.
        bound = "at most " * bool(way)
        return f"its score with {other!r} went from {bound}{breach.forecast:.2f} to {breach.value:.2f}"


class Constant(Statistic):
    """Likewise: whether too few of a column's rows still vary for its pairs to be scored"""

    name = cause = "constant"
    title = "share of rows that vary"

    def sentence(self, breach: Breach) -> str:
        return f"now {breach.key.member}"
