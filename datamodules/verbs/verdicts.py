"""From a model's ranked `forms` and their `scores` to tables for people."""

from collections.abc import Iterable, Sequence

import pandas as pd

from datamodules.verbs.alphabets import Form
from datamodules.verbs.forms import PAST, Verb, change, error_class, regular_pasts

_RESPONSE = 0.2  # the least score of a form that counts as a response


def as_text(form: Iterable[str], spelled: bool) -> str:
    return ("" if spelled else " ").join(form)


def one_row_per_form(items: pd.DataFrame, spelled: bool) -> pd.DataFrame:
    ranked = items.explode(["forms", "scores"], ignore_index=True).astype({"scores": float})
    ranked["forms"] = ranked["forms"].map(lambda form: as_text(form, spelled), na_action="ignore")
    ranked["rank"] = ranked.groupby("item").cumcount() + 1
    kept = [name for name in ("verb", "stem", "past", "rank", "forms", "scores", "skipped") if name in ranked]
    return ranked[kept].rename(columns={"forms": "output", "scores": "score"})


def with_verdicts(
    items: pd.DataFrame, tested: Sequence[tuple[Verb, list[Form]]], trained: Iterable[Verb], spelled: bool
) -> pd.DataFrame:
    """`tested` has each item's verb and all its pasts."""
    changes = {change(verb.stem, verb.form)[0] for verb in trained if verb.tag == PAST and not verb.regular}
    rows = {}
    for item in items[items["skipped"] == ""].itertuples():
        (verb, pasts), forms = tested[item.item], [tuple(form) for form in item.forms]
        error = error_class(verb.stem, pasts, verb.regular, forms[0], changes, spelled)
        by_rule = any(form in pasts for form in regular_pasts(verb.stem, spelled))
        strong = [form in pasts for form, score in zip(forms, item.scores, strict=True) if score >= _RESPONSE]
        rows[item.Index] = as_text(forms[0], spelled), not error, error, by_rule, len(strong), any(strong)
    names = ["output", "correct", "error", "correct_rule", "responses", "correct_among_responses"]
    found = pd.DataFrame(rows.values(), list(rows), names).convert_dtypes()
    return items.drop(columns=["forms", "scores", "right", "asked"], errors="ignore").join(found)
