"""Trees from text: a derivation in brackets, or the structure that a target shows by itself."""

import re
from collections.abc import Iterator
from itertools import pairwise

from datamodules.compositional import sparql
from datamodules.compositional.examples import MAX_DEPTH, Node
from datamodules.errors import InputError

_TOKEN = re.compile(r"[()]|[^\s()]+")
_ARGUMENT = re.compile(r"\b([A-Za-z]) _ \d+\b")  # COGS names a variable after its word's position
_JOINERS = ("AND", ";", ",")


def bracketed_tree(text: str) -> Node:
    """As in `(twice (bare jump))`."""
    open_nodes: list[list[Node]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            open_nodes.append([])
        elif token != ")":
            open_nodes[-1].append(Node(token))
        elif len(open_nodes) == 1 or not (inside := open_nodes.pop()) or inside[0].children:
            raise InputError("the tree has a ) too many, or a ( without a label")
        else:
            open_nodes[-1].append(Node(inside[0].label, tuple(inside[1:])))
        if len(open_nodes) > MAX_DEPTH:
            raise InputError(f"the tree is deeper than {MAX_DEPTH}")
    if len(open_nodes) > 1 or len(open_nodes[0]) != 1:
        raise InputError("the tree lacks a ), or has several roots")
    return open_nodes[0][0]


def to_brackets(tree: Node) -> str:
    return f"({' '.join([tree.label, *map(to_brackets, tree.children)])})" if tree.children else tree.label


def target_structure(target: str) -> tuple[list[str], set[str]]:
    """A target's atoms and compounds, without a derivation: its symbols, and each with each of its arguments.

    A query of CFQ has triples, and also joins the relations that share a term. Any other target is read as functions
    with arguments in brackets; where it has none, each token is the argument of the one before.
    """
    if query := sparql.parse(target):
        atoms = [query.head, *(symbol for triple in query.triples for symbol in triple)]
        slots = {
            (f"{relation} {side}", term)
            for first, relation, last in query.triples
            for side, term in enumerate((first, last))
        }
        joins = {f"{one} = {other}" for one, term in slots for other, same in slots if term == same and one < other}
        return atoms, {f"{slot} {term}" for slot, term in slots} | joins
    tokens = _TOKEN.findall(_ARGUMENT.sub(r"\1", target).replace(",", " , "))
    if "(" not in tokens:
        return tokens, set(map(" ".join, pairwise(tokens)))
    return [token for token in tokens if token not in ("(", ")", *_JOINERS)], set(_applications(tokens))


def _applications(tokens: list[str]) -> Iterator[str]:
    """Both `f ( x , y )` and `( f x y )`. A name may have several tokens, as in `help . agent`."""
    is_prefix, name, functions = tokens[0] == "(", list[str](), list[list[str]]()  # each: its name, then its arguments
    for token in tokens:
        if token not in ("(", ")", *_JOINERS):
            name.append(token)
            if not is_prefix:
                continue
        text, name = " ".join(name), []
        if text and functions:
            owner = functions[-1] if functions[-1] or len(functions) == 1 else functions[-2]
            if owner:
                yield f"{owner[0]} {len(owner)} {text}"
                owner.append(text)
            if not functions[-1]:
                functions[-1].append(text)
        if token == "(":
            functions.append([text] * bool(text))
        elif token == ")" and functions:
            functions.pop()
