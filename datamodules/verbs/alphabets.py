"""Letters, and three ways of writing English phonemes. All phonemes become one set of IPA segments, without stress."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from datamodules.errors import InputError

Form = tuple[str, ...]
Alphabet = Literal["spelling", "ipa", "arpabet", "celex"]

MAX_SYMBOLS = 60  # in one form

# Table 5 of Rumelhart & McClelland, by manner and subtype. Its cells are front, middle and back; each first voiced or
# long, then unvoiced or short. ə, ɚ, ɜ and ɔɪ, which it lacks, stand with the nearest sound.
_CHART = (
    ("b|p|d|t|g|k", "m||n||ŋ|"),
    ("v ð|f θ|z|s|ʒ dʒ|ʃ tʃ", "w l||ɹ ɚ||j|h"),
    ("i|ɪ|oʊ|ʌ ə ɜ|u|ʊ", "eɪ|ɛ|aɪ|æ a|aʊ ɔɪ|ɔ ɒ"),
)
DIMENSIONS = (3, 2, 3, 2)  # the values of manner, subtype, place and voicing
# Each phoneme's value on each dimension, and its place among those that share them all.
PHONEMES = {
    phoneme: (manner, subtype, *divmod(cell, 2), rank)
    for manner, rows in enumerate(_CHART)
    for subtype, row in enumerate(rows)
    for cell, phonemes in enumerate(row.split("|"))
    for rank, phoneme in enumerate(phonemes.split())
}
VOWELS = frozenset(phoneme for phoneme, features in PHONEMES.items() if features[0] == 2) | {"ɚ"}


def _spellings(text: str) -> dict[str, Form]:
    """From entries like `written=segment+segment`, or `same`."""
    entries = (entry.partition("=") for entry in text.split())
    return {
        written: tuple(filter(None, (meant if equals else written).split("+"))) for written, equals, meant in entries
    }


_IPA = _spellings(
    " ".join(PHONEMES) + " ɨ=ə ᵻ=ə ɝ=ɚ ɑ=a r=ɹ ɡ=g ɫ=l ʤ=dʒ ʧ=tʃ d͡ʒ=dʒ t͡ʃ=tʃ əʊ=oʊ n̩=ə+n l̩=ə+l m̩=ə+m ˈ= ˌ= ː= .="
)
_CELEX = _spellings(
    "b d f g h j k l m n p s t v w z r=ɹ N=ŋ T=θ D=ð S=ʃ Z=ʒ tS=tʃ dZ=dʒ I=ɪ E=ɛ &=æ V=ʌ O=ɒ U=ʊ @=ə i:=i A:=a O:=ɔ "
    "u:=u 3:=ɜ eI=eɪ aI=aɪ OI=ɔɪ @U=oʊ aU=aʊ A~:=a l,=ə+l m,=ə+m n,=ə+n N,=ə+ŋ r*="
)
_ARPABET = _spellings(
    "B=b CH=tʃ D=d DH=ð F=f G=g HH=h JH=dʒ K=k L=l M=m N=n NG=ŋ P=p R=ɹ S=s SH=ʃ T=t TH=θ V=v W=w Y=j Z=z ZH=ʒ AA=a "
    "AE=æ AH=ʌ AH0=ə AX=ə AO=ɔ AW=aʊ AY=aɪ EH=ɛ ER=ɚ EY=eɪ IH=ɪ IY=i OW=oʊ OY=ɔɪ UH=ʊ UW=u"
)
_TABLES = {"ipa": _IPA, "celex": _CELEX}
_PATTERNS = {
    name: re.compile("|".join([*map(re.escape, sorted(table, key=len, reverse=True)), r"\S"]))
    for name, table in _TABLES.items()
}
_PHONETIC = re.compile("[\u0250-\u02bb\u02bd-\u02ff]")  # Unicode's blocks of IPA, less the apostrophe
_SPELLED = re.compile(r"([b-df-hj-np-tv-z])\1|[st]h|ng")
_NAMES = {"ipa": "IPA", "arpabet": "ARPAbet", "celex": "CELEX's ASCII"}


def alphabet_of(text: str) -> Alphabet:
    """What one form looks like. Plain letters are spelling, unless they are spaced out or between slashes."""
    parts = text.split()
    if (len(parts) > 1 or text[-1:].isdigit()) and all(part.upper().rstrip("012") in _ARPABET for part in parts):
        return "arpabet" if text.isupper() or any(len(part) > 1 for part in parts) else "ipa"
    is_spaced = len(parts) > 1 and all(len(part) <= 2 for part in parts)
    if is_spaced and text.isupper():
        return "arpabet"
    return "ipa" if is_spaced or text[:1] in "/[" or _PHONETIC.search(text) else "spelling"


def commonest_alphabet(texts: Sequence[str]) -> Alphabet:
    return Counter(map(alphabet_of, texts)).most_common(1)[0][0]


def symbols(text: str, alphabet: Alphabet) -> Form:
    """A form's letters, in lower case and with _ for a space; or its phonemes."""
    if len(text) > 8 * MAX_SYMBOLS:
        raise InputError(f"a form may have {MAX_SYMBOLS} symbols")
    found = _letters(text) if alphabet == "spelling" else _phonemes(text.strip().strip("/[]"), alphabet)
    if not 0 < len(found) <= MAX_SYMBOLS:
        raise InputError(f"a form has from 1 to {MAX_SYMBOLS} symbols, but {text[:80]!r} has {len(found)}")
    return found


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "?").partition(" ")[0]


def _letters(text: str) -> Form:
    if found := _PHONETIC.search(text):
        raise InputError(f"mixed alphabets: {text!r} has the phonetic symbol {found[0]!r}, where spelling is expected")
    if alphabet_of(text) != "spelling" and len(text.split()) > 2:
        raise InputError(
            f"mixed alphabets: {text!r} is phonemes, from {text.split()[0]!r} on, where spelling is expected"
        )
    return tuple("_".join(text.lower().replace("\u2019", "'").split()))


def _phonemes(text: str, alphabet: Alphabet) -> Form:
    found: list[str] = []
    if alphabet == "ipa" and " " not in text and text.isascii() and (spelled := _SPELLED.search(text)):
        raise InputError(
            f"mixed alphabets: {spelled[0]!r} in {text!r} looks like spelling; or put spaces between phonemes"
        )
    for part in text.upper().split() if alphabet == "arpabet" else _PATTERNS[alphabet].findall(text):
        table = _TABLES.get(alphabet, _ARPABET)
        if (meant := table.get(part, table.get(part.rstrip("012")) if alphabet == "arpabet" else None)) is None:
            hint = "; write ɛ or eɪ, and ɔ or oʊ" * (alphabet == "ipa" and part in "eo")
            raise InputError(f"unknown phoneme {part!r} in {text!r}, which is read as {_NAMES[alphabet]}{hint}")
        found += meant
    return tuple(found)
