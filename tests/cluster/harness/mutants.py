"""Every policy that differs from a given one in one constant, comparison, match, exception or order."""

import copy
import itertools
import re
from fractions import Fraction

import yaml

# These change what is said or which rule says it, or only what Slurm's own fair-share counts.
WORDING = {
    "version",
    "site",
    "help",
    "id",
    "description",
    "hint",
    "refuse",
    "warn",
    "reason",
    "slurm_scale",
    "receipts",
}
TOKEN = re.compile(
    r"""(?P<text>"[^"]*")|(?P<number>(?<![\w.])\d+(?:\.\d+)?)|(?P<operator>[<>=!]=|[<>!]|&&|\|\||\b(?:min|max)(?=\())"""
)
OPERATORS = {
    "<": ["<=", ">"],
    "<=": ["<", ">"],
    ">": [">=", "<"],
    ">=": [">", "<"],
    "==": ["!="],
    "!=": ["=="],
    "!": [""],
    "&&": ["||"],
    "||": ["&&"],
    "min": ["max"],
    "max": ["min"],
}
WORDS = {"true": "false", "false": "true", "yes": "no", "submit": "update", "update": "submit", "cap": "refuse"}
CHOICES = {"partition_lists": "drop", "unsure": "refuse", "combine": "sum", "timezone": "Asia/Tokyo"}


def read_policy(path):
    """Every scalar stays the text that it is written as."""
    return yaml.load(path.read_text(), yaml.BaseLoader)


def write_policy(policy):
    """A scalar is quoted only where YAML needs it, since a quoted one is text whatever it looks like."""

    class Dumper(yaml.SafeDumper):
        yaml_implicit_resolvers = {}

    return yaml.dump(policy, Dumper=Dumper, sort_keys=False, width=1000)


def _near(number):
    kind = float if "." in number else int
    return [f"{kind(number) + step * (0.1 if kind is float else 1):g}" for step in (1, -1) if kind(number) + step >= 0]


def _expressions(text, names):
    for token in TOKEN.finditer(text):
        if token["text"]:
            others = [f'"{other}"' for other in _scalars(token[0][1:-1], names)]
        else:
            others = _near(token[0]) if token["number"] else OPERATORS[token[0]]
        yield from (text[: token.start()] + other + text[token.end() :] for other in others)


def _scalars(text, names):
    if text in WORDS:
        return [WORDS[text]]
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return [f"{int(text[:4]) + 5}{text[4:]}"]
    if re.fullmatch(r"\d+/\d+", text):
        return [str(Fraction(text) / 2)]
    if amount := re.fullmatch(r"(\d+)([a-zA-Z]*)", text):
        return [other + amount[2] for other in _near(amount[1])]
    for family in names:
        if text in family and len(family) > 1:
            return [family[(family.index(text) + 1) % len(family)]]
    if counts := list(re.finditer(r"\d+(?=[]}])", text)):
        return [
            text[: counts[-1].start()] + f"{int(counts[-1][0]) - 1:0{len(counts[-1][0])}}" + text[counts[-1].end() :]
        ]
    return [text + "x"]


def _variants(node, path, names):
    """Each is a kind, and what stands in place of `node`."""
    key = path[-1] if path else None
    in_match = "match" in path or "except" in path
    kind = "exception" if "except" in path else "match" if in_match else "constant"
    if isinstance(node, str):
        if key in CHOICES:
            yield kind, CHOICES[key]
        elif key == "when" or "let" in path or "${" in node:
            for other in _expressions(node, names):
                is_comparison = re.sub(r'"[^"]*"|[\d.]', "", other) != re.sub(r'"[^"]*"|[\d.]', "", node)
                yield "comparison" if is_comparison else kind, other
        else:
            yield from ((kind, other) for other in _scalars(node, names))
    elif isinstance(node, dict):
        for name in node:
            if name in ("match", "except") or (in_match and name != "reason"):
                dropped = "exception" if name == "except" else "match" if name == "match" else kind
                yield dropped, {other: value for other, value in node.items() if other != name}
    elif key in ("rules", "prices"):
        for first, second in itertools.combinations(range(len(node)), 2):
            swapped = list(node)
            swapped[first], swapped[second] = node[second], node[first]
            yield "order", swapped
    elif key != "cards":
        yield from ((kind, node[:index] + node[index + 1 :]) for index in range(len(node)))


def _nodes(node, path=()):
    yield path, node
    if not isinstance(node, str):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if key not in WORDING and key != "file":
                yield from _nodes(child, (*path, key))


def names_in(facts):
    """The lists of a cluster's names that can stand for each other."""
    gres = [one.split(":") for group in facts["nodes"] for one in group.get("gres", [])]
    return [
        [partition["name"] for partition in facts["partitions"]],
        sorted({one[1] for one in gres if len(one) == 3}),
        facts.get("qos", []),
        sorted({account for user in facts["users"] for account in user["accounts"]}),
        [user["name"] for user in facts["users"]],
    ]


def mutants(policy, names):
    """Each is a kind, a description and a policy, which may be invalid. A name that is in one of the lists of `names`
    is replaced by another from it."""
    for path, node in _nodes(policy):
        for kind, other in _variants(node, path, names) if path else ():
            mutant = parent = copy.deepcopy(policy)
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = other
            shown = [one.get("id", "price") for one in other] if kind == "order" else other
            yield kind, f"{'.'.join(map(str, path))} becomes {shown}", mutant


def deletions(policy):
    """Like `mutants`, but each lacks a rule, a `when`, or one entry of an action or a table."""
    for path, _ in _nodes(policy):
        *place, key = path or [None]
        is_entry = len(place) > 1 and (place[0] == "tables" or place[-1] in ("default", "set", "add", "limit"))
        if place == ["rules"] or key == "when" or is_entry:
            mutant = parent = copy.deepcopy(policy)
            for step in place:
                parent = parent[step]
            del parent[key]
            yield "deletion", f"{'.'.join(map(str, path))} is deleted", mutant
