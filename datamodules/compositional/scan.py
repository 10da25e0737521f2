"""SCAN (Lake & Baroni 2018) from its grammar, and the splits that follow from rules (also Loula et al. 2018)."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product

from datamodules.compositional.examples import Example, Node

_VERBS = {"walk": ["I_WALK"], "look": ["I_LOOK"], "run": ["I_RUN"], "jump": ["I_JUMP"], "turn": []}
_LONGEST_TRAINED = 22  # actions, in the length split

Parts = dict[str, list[Example]]


@cache
def commands() -> tuple[Example, ...]:
    """All 20,910. A tree's nodes are the grammar's rules, also those that only pass a phrase up."""
    clauses = [
        _example(f"{phrase.source} {word}", phrase.target.split() * times, word or "once", phrase)
        for phrase in _phrases()
        for times, word in enumerate(("", "twice", "thrice"), 1)
    ]
    found = [_example(clause.source, [clause.target], "alone", clause) for clause in clauses]
    for (first, second), (word, order) in product(product(clauses, repeat=2), (("and", 1), ("after", -1))):
        actions = [first.target, second.target][::order]
        found.append(_example(f"{first.source} {word} {second.source}", actions, word, first, second))
    return tuple(found)


def _phrases() -> list[Example]:
    phrases = []
    for verb, action in _VERBS.items():
        own = _example(verb, action, verb)
        phrases += [_example(verb, action, "bare", own)] * bool(action)
        for side in ("left", "right"):
            turn = [f"I_TURN_{side.upper()}"]
            for word, actions in {
                "": turn + action,
                "opposite": turn * 2 + action,
                "around": (turn + action) * 4,
            }.items():
                phrases.append(
                    _example(f"{verb} {word} {side}", actions, word or "towards", own, _example(side, [], side))
                )
    return phrases


def _example(source: str, actions: list[str], rule: str, *parts: Example) -> Example:
    return Example(
        " ".join(source.split()), " ".join(actions), Node(rule, tuple(filter(None, (part.tree for part in parts))))
    )


def _has(example: Example, *phrases: str) -> bool:
    return any(f" {phrase} " in f" {example.source} " for phrase in phrases)


def _added(phrase: str) -> Parts:
    """Training has the phrase only by itself, as a tenth of its lines."""
    train = [each for each in commands() if not _has(each, phrase)]
    bare = next(each for each in commands() if each.source == phrase)
    test = [each for each in commands() if _has(each, phrase) and each != bare]
    return {"train": train + [bare] * (len(train) // 9), "test": test}


def _template(words: str, verbs: tuple[str, ...] = ("walk", "look", "run", "jump")) -> Parts:
    """Commands with "turn" before these words are in neither part."""
    kept, phrases = (
        [each for each in commands() if not _has(each, f"turn {words}")],
        [f"{verb} {words}" for verb in verbs],
    )
    return {"train": [e for e in kept if not _has(e, *phrases)], "test": [e for e in kept if _has(e, *phrases)]}


def _by_length() -> Parts:
    parts: Parts = {"train": [], "test": []}
    for each in commands():
        parts["train" if len(each.target.split()) <= _LONGEST_TRAINED else "test"].append(each)
    return parts


BY_RULE: dict[str, Callable[[], Parts]] = {
    "add-jump": partial(_added, "jump"),
    "add-turn-left": partial(_added, "turn left"),
    "jump-around-right": partial(_template, "around right", ("jump",)),
    "around-right": partial(_template, "around right"),
    "opposite-right": partial(_template, "opposite right"),
    "right": partial(_template, "right"),
    "length": _by_length,
}
# These were sampled, so only the released files have them.
SAMPLED = {
    "simple": "scan/simple_split/tasks_{}_simple.txt",
    **{name: f"scan_mcd/mcd_split/tasks_{{}}_{name}.txt" for name in ("mcd1", "mcd2", "mcd3")},
}


def with_trees(examples: list[Example]) -> list[Example]:
    """If all are SCAN's, with their derivations."""
    known = {each[:2]: each for each in commands()} if examples and examples[0].target.startswith("I_") else {}
    return [known[each[:2]] for each in examples] if all(each[:2] in known for each in examples) else examples
