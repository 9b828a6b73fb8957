"""How each rule is spelt, as flags and in the configuration file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import click

from gcor_cli.cli.helping import option
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import MAX_PRED, require_share
from gcor_cli.present.text import flag_for
lazy from gcor_cli import rules
lazy from gcor_cli.rules import Rule


class Key(NamedTuple):
    name: str
    metavar: str
    """A word for each argument. SCORE is the rule's limit, and the others are texts."""
    help: str
    is_repeatable: bool = False
    takes_a_list: bool = False
    """Whether a configuration may give several columns for its first word."""

    def option(self) -> Callable[[Any], Any]:
        types = [
            {"SCORE": float, "SHARE": float, "FILE": click.Path(readable=False)}.get(word, str)
            for word in self.metavar.split()
        ]
        return option(
            "Rules",
            flag_for(self.name),
            type=tuple(types) if types[1:] else types[0],
            multiple=self.is_repeatable,
            metavar=self.metavar,
            help=self.help + " Repeatable." * self.is_repeatable,
        )


MAX_VIOLATIONS = Key("max_violations", "SHARE", "The share that may break each of these three.")
# For each class in gcor_cli.rules: the key that makes one, and the key of its limit if that is another.
RULES: dict[str, tuple[Key, ...]] = {
    "Expected": (Key("require", "X Y SCORE", "Fail if this pair is weaker.", True),),
    "Independent": (Key("forbid", "X Y SCORE", "Fail if this pair of globs is stronger.", True),),
    "Leak": (
        Key("target", "NAME", "Look for columns that leak this one.", True),
        Key(
            "max_pred",
            "SCORE",
            f"The Pred that is a leak.  [default: {MAX_PRED}]",
        ),
    ),
    "Redundant": (Key("max_gcor", "SCORE", "Fail if any pair exceeds this."),),
    "Determines": (
        Key(
            "determines",
            "X Y",
            "Fail if rows with one X differ in Y.",
            True,
            True,
        ),
        MAX_VIOLATIONS,
    ),
    "Expect": (Key("expect", "SQL", "Fail if a row does not meet this.", True), MAX_VIOLATIONS),
    "References": (
        Key("references", "X SOURCE Y", "Fail if an X is no Y of that table.", True, True),
        MAX_VIOLATIONS,
    ),
    "Unique": (Key("unique", "X", "Fail if a value repeats. X may be a,b.", True, True),),
    "Drift": (
        Key("baseline", "FILE", "Fail if something breaks that held in it."),
        Key("max_drift", "SCORE", "Also fail if a score moves by more than this."),
    ),
}
# A key that several rules share stands after the last of them.
KEYS = dict(reversed({key.name: key for keys in reversed(RULES.values()) for key in reversed(keys)}.items()))
RULE_FLAGS = {kind: flag_for(keys[0].name) for kind, keys in RULES.items()}


def make_rule(kind: str, value: object, limit: object = None, **label: Any) -> Rule:
    """From the values of the kind's keys. `label` is the name and severity."""
    key, words = RULES[kind][0], RULES[kind][0].metavar.split()
    values = list(value) if words[1:] and isinstance(value, list | tuple) else [value]
    texts = [item for item, word in zip(values, words, strict=False) if word != "SCORE"]
    if len(values) != len(words) or not all(isinstance(text, str) for text in texts[key.takes_a_list :]):
        raise GcorError(f"{key.name} must be " + (f"a list: {', '.join(words)}" if words[1:] else "text"))
    if (limit := values[-1] if words[-1] == "SCORE" else limit) is not None:
        require_share(RULES[kind][-1].name, limit)
        label["limit"] = limit
    rule: Rule = getattr(rules, kind)(*texts, **label)
    return rule


def take_rules(arguments: dict[str, Any], configured: Sequence[Rule]) -> list[Rule]:
    """The rules of the flags and of the file. A flag replaces the file's rule on the same subject."""
    rules = []
    for kind, (key, *_) in RULES.items():
        if key.name in arguments:
            given = arguments.pop(key.name)
            rules += [make_rule(kind, value) for value in (given if key.is_repeatable else [given])]
    replaced = [_topic(rule) for rule in rules]
    rules += [rule for rule in configured if _topic(rule) not in replaced]
    for name in [name for name in KEYS if arguments.get(name) is not None]:
        require_share(name, limit := arguments.pop(name))
        kinds = [kind for kind, keys in RULES.items() if keys[-1].name == name]
        if not any(type(rule).__name__ in kinds for rule in rules):
            raise GcorError(f"`{name}` needs {' or '.join(f'`{kind}`' for kind in kinds)}.")
        rules = [replace(rule, limit=limit) if type(rule).__name__ in kinds else rule for rule in rules]
    return rules


def _topic(rule: Rule) -> list[str]:
    """Only an exact rule has a direction."""
    return list(rule.subject) if rule.kind in ("determines", "references") else sorted(rule.subject)
