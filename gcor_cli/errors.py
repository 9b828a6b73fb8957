"""The errors that callers are meant to catch."""


class GcorError(Exception):
    """The job cannot be done as asked. The message names the cause and the remedy."""


class AmbiguousColumnError(GcorError):
    """A column's text has two readings that would give different scores."""


def missing_extra(feature: str, extra: str) -> GcorError:
    return GcorError(
        f"{feature} needs the {extra} extra. In gcor's source folder, run: pip install '.[{extra}]'"
    )


def first_line(error: BaseException) -> str:
    """A library's error, cut to what fits in one of our messages."""
    lines = (getattr(error, "strerror", None) or str(error)).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
