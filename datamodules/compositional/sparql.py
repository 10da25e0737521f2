"""CFQ's queries as triples, and the reversible intermediate representation of Furrer et al. 2020."""

import re
from typing import NamedTuple

_HEADS = {"SELECT count ( * ) WHERE": "COUNT", "SELECT DISTINCT ?x0 WHERE": "DISTINCT"}
_QUERY = re.compile(rf"({'|'.join(map(re.escape, _HEADS))}) \{{ (.+) \}}")
_FILTER = re.compile(r"FILTER \( (\S+) != (\S+) \)")
_NOT = "not"
_WORD = r"[^\s{}]+"
_GROUP = re.compile(rf" ({_WORD}) \{{((?: {_WORD} \{{(?: {_WORD})+ \}})+) \}}")
_RELATION = re.compile(rf" ({_WORD}) \{{((?: {_WORD})+) \}}")


class Query(NamedTuple):
    """`head` is COUNT or DISTINCT. A filter is a triple with the relation "not"."""

    head: str
    triples: list[tuple[str, ...]]


def parse(text: str) -> Query | None:
    """None unless it is a query of CFQ's form, with spaces around its brackets."""
    if not (found := _QUERY.fullmatch(text)):
        return None
    triples = [tuple(_FILTER.sub(rf"\1 {_NOT} \2", clause).split()) for clause in found[2].split(" . ")]
    return Query(_HEADS[found[1]], triples) if all(len(triple) == 3 for triple in triples) else None


def to_intermediate(query: Query) -> str:
    """As in `COUNT M0 { relation { M1 M2 } }`: by subject and then by relation, each sorted. A repeat stays."""
    grouped: dict[str, dict[str, list[str]]] = {}
    for subject, relation, value in sorted(query.triples):
        grouped.setdefault(subject, {}).setdefault(relation, []).append(value)
    tokens = [query.head]
    for subject, relations in grouped.items():
        tokens += [
            subject,
            "{",
            *(token for name, values in relations.items() for token in (name, "{", *values, "}")),
            "}",
        ]
    return " ".join(tokens)


def from_intermediate(text: str) -> str | None:
    """The query, with its clauses sorted as CFQ's are. None if the text is malformed."""
    head, space, body = text.partition(" ")
    groups = list(_GROUP.finditer(space + body))
    if head not in _HEADS.values() or not groups or "".join(group[0] for group in groups) != space + body:
        return None
    clauses = [
        f"FILTER ( {group[1]} != {value} )" if relation == _NOT else f"{group[1]} {relation} {value}"
        for group in groups
        for relation, values in _RELATION.findall(group[2])
        for value in values.split()
    ]
    start = next(written for written, short in _HEADS.items() if short == head)
    return f"{start} {{ {' . '.join(sorted(clauses))} }}"
