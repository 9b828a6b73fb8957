"""gcor.toml, or [tool.gcor] in pyproject.toml: defaults for the shared options, and named rules."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gcor_cli.errors import GcorError, first_line
from gcor_cli.settings import Settings

if TYPE_CHECKING:
    from gcor_cli.rules import Rule

# A scheduler can run code on its client, so a file that happens to be in the folder may not name one.
SETTINGS = [setting.name for setting in fields(Settings) if setting.name != "scheduler"]
# The key that makes each kind of rule, and the key of its limit if that is another.
RULE_KEYS = {"max_gcor": None, "target": "max_pred", "require": None, "forbid": None, "baseline": "max_drift"}


@dataclass(frozen=True, eq=False)
class Config:
    path: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    rules: "tuple[Rule, ...]" = ()
    allow: tuple[tuple[str, str], ...] = ()
    strict: bool = False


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
    configs = [config for path in (found if name is None else [Path(name)]) if (config := _read(path))]
    if len(configs) > 1:
        raise GcorError(
            "Both gcor.toml and pyproject.toml configure gcor. Keep one, or choose with --config."
        )
    return configs[0] if configs else Config()


def _read(path: Path) -> Config | None:
    try:
        text = path.read_text(encoding="utf-8-sig")
        is_shared = path.name == "pyproject.toml"
        # A pyproject.toml that is not about gcor cannot stop it, however broken.
        if is_shared and not re.search(r"tool\W+gcor\b|^\s*gcor\s*[.=]", text, re.MULTILINE):
            return None
        import tomllib

        table = tomllib.loads(text)
        if is_shared or list(table) == ["tool"]:
            table = _table(table.get("tool", {}), "tool").get("gcor", {})
        return _parse(table, path) if table else None
    except (OSError, ValueError, GcorError) as error:
        raise GcorError(f"{path}: {first_line(error)}.".replace("?.", "?")) from error


def make_rule(entry: Mapping[str, Any], **label: Any) -> "Rule":
    """From keys that are named like the flags. `label` is the name and severity."""
    from gcor_cli import rules

    keys = [key for key in RULE_KEYS if key in entry]
    if len(keys) != 1:
        raise GcorError(f"a rule needs exactly one of {', '.join(map(_spelt, RULE_KEYS))}")
    [key], value = keys, entry[keys[0]]
    limit_key = RULE_KEYS[key]
    _require_known(entry, [key, *filter(None, [limit_key])])
    if key == "max_gcor":
        return rules.Redundant(limit=value, **label)
    if limit_key is None:
        if not (isinstance(value, list | tuple) and len(value) == 3 and _are_texts(value[:2])):
            raise GcorError(f'{key} must be two names and a limit, as in ["x", "y", 0.5]')
        return (rules.Expected if key == "require" else rules.Independent)(
            *value[:2], limit=value[2], **label
        )
    if not isinstance(value, str):
        raise GcorError(f"{key} must be text")
    limit = {"limit": entry[limit_key]} if limit_key in entry else {}
    return (rules.Leak if key == "target" else rules.Drift)(value, **limit, **label)


def _parse(content: object, path: Path) -> Config:
    table = _keys(content, "the configuration")
    _require_known(table, [*SETTINGS, "rules", "allow", "strict"])
    allow, strict = table.pop("allow", []), table.pop("strict", False)
    if not (
        isinstance(allow, list) and all(isinstance(p, list) and len(p) == 2 and _are_texts(p) for p in allow)
    ):
        raise GcorError('allow must be a list of pairs, as in [["x", "y"]]')
    if not isinstance(strict, bool):
        raise GcorError("strict must be true or false")
    rules = []
    for name, content in _table(table.pop("rules", {}), "rules").items():
        entry = _keys(content, f"rules.{name}")
        try:
            _require_known(entry, ["severity", *RULE_KEYS, *filter(None, RULE_KEYS.values())])
            if isinstance(entry.get("baseline"), str):
                entry["baseline"] = str(path.parent / entry["baseline"])
            rules.append(make_rule(entry, name=name, severity=entry.pop("severity", "error")))
        except GcorError as error:
            raise GcorError(f"in [rules.{name}], {error}") from error
    Settings(**table)
    return Config(path, table, tuple(rules), tuple(map(tuple, allow)), strict)


def _table(content: object, name: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise GcorError(f"{name} must be a table")
    return content


def _keys(content: object, name: str) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in _table(content, name).items()}


def _require_known(table: Mapping[str, Any], known: list[str]) -> None:
    from difflib import get_close_matches

    for key in table:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            is_misplaced = "rules" in known and key in (*RULE_KEYS, *RULE_KEYS.values())
            hint = (
                "A rule goes under [rules.NAME]"
                if is_misplaced
                else f"Did you mean {_spelt(close[0])}?"
                if close
                else ""
            )
            raise GcorError(f"unknown key {_spelt(key)}. {hint}")


def _are_texts(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _spelt(key: str) -> str:
    return repr(key.replace("_", "-"))
