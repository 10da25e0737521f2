"""Figures from Rumelhart & McClelland 1985 (ICS report 8507, pages 19 to 34)."""

FEATURES = 460
FEATURE_ACCURACY = {"regular": 0.92, "irregular": 0.84, "all": 0.91}
# Of the 72 unseen regular verbs.
FREE_GENERATION = {"only_right_share": 48 / 72, "right_among_others_share": 12 / 72, "no_response_share": 6 / 72}
# Regularised over regularised and correct, in epochs 11 to 30; and the children of Bybee & Slobin 1982, as cited there.
REGULARISED = {"III": 0.53, "IV": 0.56, "V": 0.56, "VI": 0.52, "VII": 0.69, "VIII": 0.71}
CHILDREN = {"III": 0.13, "IV": 0.10, "V": 0.34, "VI": 0.55, "VII": 0.32, "VIII": 0.80}
STEM_ED_SHARE = {"II": 0.38, "III": 0.77, "IV": 0.69, "V": 0.37, "VI": 0.26, "VII": 0.38, "VIII": 0.68}
# The strengths of the regularised and the unchanged response, by the stem's ending and the epochs.
BY_ENDING = {
    "t/d": {(11, 15): (0.35, 0.27), (16, 20): (0.25, 0.35), (21, 30): (0.32, 0.41)},
    "other": {(11, 15): (0.44, 0.10), (16, 20): (0.32, 0.12), (21, 30): (0.52, 0.11)},
}
# Wrong features of 460.
WRONG_FEATURES = {
    "type I (no change)": {(11, 15): 89.8, (101, 200): 11.8},
    "types III to VIII": {(11, 15): 123.9, (101, 200): 21.5},
    "regular, in t/d": {(11, 15): 74.1, (101, 200): 6.4},
    "other regular": {(11, 15): 82.8, (101, 200): 7.4},
}
