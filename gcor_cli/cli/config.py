"""gcor.toml, or [tool.gcor] in pyproject.toml: defaults for the shared options, and named rules."""

import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any
lazy import tomllib

from gcor_cli.cli.rules import KEYS, RULES, make_rule
from gcor_cli.cli.tables import NAME, Origin, Watched
from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import DEFAULTS, as_texts, grouped
from gcor_cli.present.text import in_flags
lazy from gcor_cli.rules import Rule

# A scheduler can run code on its client, so a file that happens to be in the folder may not name one.
SETTINGS = [name for name in DEFAULTS if name != "scheduler"]


OF_A_TABLE = ["source", "baseline", "batch", "by", "save_labels"]


@frozen
class Config:
    origin: Origin = Origin(Path("gcor.toml"), is_trusted=False)
    path: Path | None = None
    options: Mapping[str, Any] = frozendict()
    entries: Mapping[str, object] = frozendict()
    allow: tuple[tuple[str, str], ...] = ()
    strict: bool = False
    notify: Sequence[str] = ()
    tables: Mapping[str, Watched] = frozendict()

    def rules(self) -> list[Rule]:
        """Made late: they import polars, which must first be told the number of threads."""
        rules = []
        for name, content in self.entries.items():
            try:
                rules.append(_rule(name, content, self.origin))
            except GcorError as error:
                message = in_flags(str(error), {"severity": "severity"})
                raise GcorError(f"{self.path}: in [rules.{name}], {message}") from error
        return rules

    def places(self, key: str, texts: Sequence[str]) -> list[str]:
        return [self.origin.place(key, text) for text in texts]


def load(name: str | None, is_disabled: bool) -> Config:
    """The named file, or else the one in the current folder."""
    if name is not None and is_disabled:
        raise GcorError("--config and --no-config cannot go together.")
    # Unlike Path.exists, os.access does not raise in a folder that is closed to us.
    found = [
        Path(usual)
        for usual in ("gcor.toml", "pyproject.toml")
        if not is_disabled and os.access(usual, os.F_OK)
    ]
    configs = [
        config
        for path in (found if name is None else [Path(name)])
        if (config := _read(Origin(path, is_trusted=name is not None)))
    ]
    if len(configs) > 1:
        raise GcorError(
            "Both gcor.toml and pyproject.toml configure gcor. Keep one, or choose with --config."
        )
    # SQL can change a database, so a file that happens to be in the folder may not send any.
    if name is None and configs and any("query" in own for own in _all_options(configs[0])):
        raise GcorError(f"{configs[0].path} sets 'query'. To trust it, name it with --config.")
    return configs[0] if configs else Config()


def _all_options(config: Config) -> list[Mapping[str, Any]]:
    return [config.options, *(table.arguments for table in config.tables.values())]


def _read(origin: Origin) -> Config | None:
    path = origin.path
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_shared = path.name == "pyproject.toml"
        # A pyproject.toml that is not about gcor cannot stop it, however broken.
        if is_shared and not re.search(
            r"tool\W+gcor(_cli)?\b|^\W*gcor(-cli|_cli)?\W*[.=]", text, re.MULTILINE
        ):
            return None
        table = tomllib.loads(text)
        if is_shared or list(table) == ["tool"]:
            table = _own_table(_table(table.get("tool", {}), "tool"))
        return _parse(table, origin) if table else None
    except RecursionError as error:
        raise GcorError(f"{path}: it is nested too deeply.") from error
    except (OSError, ValueError, GcorError) as error:
        raise GcorError(f"{path}: {first_line(error)}.".replace("?.", "?")) from error


def _own_table(tools: Mapping[str, Any]) -> Any:
    """Under the command's name or the package's."""
    if len(names := [name for name in ("gcor", "gcor-cli", "gcor_cli") if name in tools]) > 1:
        raise GcorError(f"both [tool.{names[0]}] and [tool.{names[1]}] configure gcor. Keep one")
    return tools[names[0]] if names else {}


def _rule(name: str, content: object, origin: Origin) -> Rule:
    entry = _keys(content, f"rules.{name}")
    _require_known(entry, ["severity", *KEYS])
    kinds = [kind for kind, keys in RULES.items() if keys[0].name in entry]
    if len(kinds) != 1:
        raise GcorError(
            f"a rule needs exactly one of {', '.join(_spelt(keys[0].name) for keys in RULES.values())}"
        )
    keys = RULES[kinds[0]]
    _require_known(entry, ["severity", *(key.name for key in keys)])
    value, *limit = (entry.get(key.name) for key in keys)
    if keys[0].metavar == "FILE" and isinstance(value, str):
        value = str(origin.path.parent / value)
    if keys[0].name == "references" and isinstance(value, list) and value[1:] and isinstance(value[1], str):
        value = [value[0], origin.place("references", value[1]), *value[2:]]
    return make_rule(kinds[0], value, *limit, name=name, severity=entry.get("severity", "error"))


def _parse(content: object, origin: Origin) -> Config:
    table = _keys(content, "the configuration")
    _require_known(table, [*SETTINGS, "rules", "allow", "strict", "notify", "tables"])
    tables = {
        name: _watched(name, own, origin) for name, own in _table(table.pop("tables", {}), "tables").items()
    }
    if len({own.baseline.resolve() for own in tables.values()}) < len(tables):
        raise GcorError("two tables have one baseline")
    rules, notify = _table(table.pop("rules", {}), "rules"), as_texts("notify", table.pop("notify", ()))
    _require_sound(table)
    allow, strict = table.pop("allow", []), table.pop("strict", False)
    return Config(origin, origin.path, table, rules, tuple(map(tuple, allow)), strict, notify, tables)


def _watched(name: str, content: object, origin: Origin) -> Watched:
    try:
        table = _keys(content, "it")
        _require_known(table, [*SETTINGS, *OF_A_TABLE, "rules", "allow", "strict", "notify"])
        if not NAME.fullmatch(name):
            raise GcorError("its name may have only letters, digits, dots, hyphens and underscores")
        if not (sources := as_texts("source", table.pop("source", ()))):
            raise GcorError("source is missing")
        if not _are_texts([table.get(key, "") for key in ("baseline", "batch", "by")]):
            raise GcorError("baseline, batch and by must be text")
        baseline = origin.path.parent / table.pop("baseline", f".gcor/{name}.json")
        notify = as_texts("notify", table.pop("notify")) if "notify" in table else None
        rules = _table(table.pop("rules", {}), "rules")
        _require_sound(table)
    except GcorError as error:
        raise GcorError(f"in [tables.{name}], {error}") from error
    return Watched(name, sources, baseline, notify, table, rules)


def _require_sound(table: Mapping[str, Any]) -> None:
    allow = table.get("allow", [])
    if not (
        isinstance(allow, list) and all(isinstance(p, list) and len(p) == 2 and _are_texts(p) for p in allow)
    ):
        raise GcorError('allow must be a list of pairs, as in [["x", "y"]]')
    for key in ("strict", "save_labels"):
        if not isinstance(table.get(key, False), bool):
            raise GcorError(f"{key.replace('_', '-')} must be true or false")
    grouped({key: value for key, value in table.items() if key in SETTINGS})


def _table(content: object, name: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise GcorError(f"{name} must be a table")
    return content


def _keys(content: object, name: str) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in _table(content, name).items()}


def _require_known(table: Mapping[str, Any], known: list[str]) -> None:
    for key in table:
        if key in known:
            continue
        hints = [f"Did you mean {_spelt(close)}?" for close in get_close_matches(key, known, n=1)]
        if "rules" in known and key in KEYS:
            hints = ["A rule goes under [rules.NAME]"]
        raise GcorError(" ".join([f"unknown key {_spelt(key)}.", *hints]))


def _are_texts(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _spelt(key: str) -> str:
    return repr(key.replace("_", "-"))
