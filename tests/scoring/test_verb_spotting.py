import numpy as np
import pandas as pd
import pytest

import lightning_sva as sva
from datamodules.suites.pair_tables import frame_pairs
from lightning_sva.scoring.pairs import Pairs


def test_nouns_are_not_taken_for_verbs():
    cases = [
        ("The dog barks.", "The dog bark.", "", 0),
        ("The keys to it are lost", "The keys to it is lost", "", 1),
        ("The dog isn't here", "The dog aren't here", "", 0),
        ("They often work", "They often works", "", 1),
        ("He sold this sketch", "He sold this sketches", "", np.nan),
        ("The students perform", "The student perform", "", np.nan),
        ("Those old books fell", "Those old book fell", "", np.nan),
        ("The man she likes smiles", "The man she likes smile", "", np.nan),
        ("The man she likes smiles", "The man she likes smile", "Verb", 0),
        ("The television shows ran", "The television show ran", "noun", np.nan),
    ]
    frame = pd.DataFrame(cases, columns=["good", "bad", "target_pos", "expected"])
    np.testing.assert_array_equal(Pairs(frame_pairs(frame)).plural, frame["expected"])


@pytest.mark.real_data
def test_on_released_sets():
    blimp = sva.load_suite("blimp")
    found = pd.Series(~np.isnan(Pairs(blimp).plural)).groupby(blimp.items["paradigm"]).mean()
    verbs = found.index.str.contains("subject_verb_agreement_1|distractor_agreement")
    assert found[verbs].min() > 0.8 and not found[~verbs].any()  # the other pairs also differ in tense
    pairs = Pairs(sva.load_suite("marvin-linzen/obj_rel_across_anim"))
    assert (pairs.plural == (pairs.suite.items["subject_number"] == "plural")).all()
