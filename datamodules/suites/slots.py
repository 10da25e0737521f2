"""One template: text with `{slots}` for words and `[good|bad]` alternatives. See docs/constructed-sets.md."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from datamodules.errors import InputError

MAX_NUMBERS = 10
MAX_CHARACTERS = 10_000

_NUMBERS = {"sg": 0, "pl": 1}
_SLOT = re.compile(r"\s*([\w-]+)\s*(?::\s*(?:([1-9])|([^\W\d][\w-]*)\s*(?:=\s*(sg|pl))?\s*(\*)?))?\s*")
_ALTERNATIVES = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")

Numbers = Mapping[str, int]  # 0 for singular or 1 for plural, by the number's name


@dataclass(frozen=True)
class Slot:
    """A place for a word.

    Attributes:
        name: slots of one name hold the same word. It is the name of its `words` list, perhaps with digits after it.
        form: which of the entry's forms it takes, from 0, unless it follows a `number`.
        pinned: the one value that its number may take.
        starred: whether the bad sentence has it in the wrong number.
    """

    name: str
    words: str
    form: int = 0
    number: str | None = None
    pinned: int | None = None
    starred: bool = False


class Template:
    """Attributes:
    good: the text and slots of the good sentence, and `bad` those of the other.
    nouns: for each number, the first slot that follows it.
    """

    def __init__(self, text: str, lists: Collection[str]) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"it exceeds {MAX_CHARACTERS:,} characters")
        self.good, self.bad = (_parse(_ALTERNATIVES.sub(side, text), lists) for side in (r"\1", r"\2"))
        self.slots = [part for part in self.good + self.bad if isinstance(part, Slot)]
        self.nouns: dict[str, Slot] = {}
        for slot in self.slots:
            if slot.number:
                self.nouns.setdefault(slot.number, slot)
        self.target = next((slot for slot in self.slots if slot.starred), None)
        if self.good == self.bad and not self.target:
            raise InputError("nothing makes a bad sentence; star a slot, as in {verb:s*}, or write [good|bad]")
        pins = {(slot.number, slot.pinned) for slot in self.slots if slot.pinned is not None}
        if len(pins) > len(dict(pins)):
            raise InputError("one number is held at both sg and pl; give the two nouns different numbers")
        if len(self.nouns) > MAX_NUMBERS:
            raise InputError(f"it has more than {MAX_NUMBERS} numbers")
        for slot in self.slots:
            if slot.starred and len({each.name for each in self.slots if each.number == slot.number}) < 2:
                raise InputError(f"the starred {{{slot.name}}} has nothing to agree with: no other has :{slot.number}")

    @property
    def fixed_words(self) -> tuple[list[str], list[str]]:
        """Each sentence's words, with "" for those that hold a slot."""
        good, bad = (
            "".join(p if isinstance(p, str) else "{}" for p in parts).split() for parts in (self.good, self.bad)
        )
        return [word * ("{" not in word) for word in good], [word * ("{" not in word) for word in bad]

    @property
    def opening_lists(self) -> set[str]:
        """The word lists whose entries start a sentence."""
        return {p[1].words for p in (self.good, self.bad) if not str(p[0]).strip() and p[1:] and isinstance(p[1], Slot)}

    def conditions(self) -> Iterator[Numbers]:
        """Every combination of singular and plural."""
        pinned = {slot.number: [slot.pinned] for slot in self.slots if slot.pinned is not None}
        for values in itertools.product(*(pinned.get(name, [0, 1]) for name in self.nouns)):
            yield dict(zip(self.nouns, values, strict=True))

    def forms_needed(self, slot: Slot) -> int:
        """An entry with one form stands for both numbers, except where the number must show."""
        if slot.number is None:
            return slot.form + 1
        return 2 if slot.starred or (slot is self.nouns[slot.number] and slot.pinned is None) else 1

    def patterns(self, numbers: Numbers, names: list[str]) -> tuple[str, str]:
        """The two sentences for `str.format`, which takes the entry of each of `names` as a tuple of forms."""

        def field(slot: Slot, wrong: bool) -> str:
            form = slot.form if slot.number is None else numbers[slot.number] ^ (wrong and slot.starred)
            return f"{{{names.index(slot.name)}[{form}]}}"

        good, bad = (
            "".join(part if isinstance(part, str) else field(part, wrong) for part in parts)
            for parts, wrong in ((self.good, False), (self.bad, True))
        )
        return good, bad

    def describe(self, numbers: Numbers) -> dict[str, object]:
        """A condition's columns, with the verdicts of the baselines."""
        if not numbers:
            return {}
        columns: dict[str, object] = {
            "numbers": "".join("SP"[value] for value in numbers.values()),
            "attractors": "0" if len({*numbers.values()}) == 1 else "",
        }
        if self.target is None or self.target.number is None:
            return columns
        before = [slot.number for slot in self.slots[: self.slots.index(self.target)] if slot.number]
        order, own = list(dict.fromkeys(before)), numbers[self.target.number]
        columns["subject_number"] = ("singular", "plural")[own]
        if self.target.number in order:
            between = order[order.index(self.target.number) + 1 :]
            columns["attractors"] = str(sum(numbers[name] != own for name in between))
            columns |= {
                "correct_nearest_noun": numbers[order[-1]] == own,
                "correct_first_noun": numbers[order[0]] == own,
            }
        return columns


def _parse(text: str, lists: Collection[str]) -> list[str | Slot]:
    pieces = re.split(r"\{([^{}]*)\}", text)  # fixed text and the insides of slots, in turn
    if stray := re.search(r"[\[\]{}|]", "".join(pieces[::2])):
        raise InputError(f"{stray[0]} is out of place; write {{slot}} or [good|bad]")
    return [_slot(piece, lists) if index % 2 else piece for index, piece in enumerate(pieces)]


def _slot(text: str, lists: Collection[str]) -> Slot:
    if not (match := _SLOT.fullmatch(text.lower())):
        raise InputError(f"{{{text}}} is no slot; write {{noun}}, {{noun:s}}, {{noun:s=pl}}, {{verb:s*}} or {{noun:2}}")
    name, form, number, pinned, star = match.groups()
    words = name if name in lists else name.rstrip("0123456789")
    if words not in lists:
        raise InputError(f"there is no word list {name}; the lists are {', '.join(lists)}")
    if number in _NUMBERS:
        if star:
            raise InputError(
                f"{{{text}}}: a starred slot follows a noun's number, as in {{noun:s={number}}} {{verb:s*}}"
            )
        return Slot(name, words, _NUMBERS[number])
    return Slot(name, words, int(form or 1) - 1, number, _NUMBERS.get(pinned), bool(star))
