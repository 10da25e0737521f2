"""Tables 1 and 2 of Bansal, Bhatt & Agarwal 2021. These figures are only ever shown as published, never as measured."""

TRAINING_ROWS = 103_360
ATTRACTORS = ("0", "1", "2", "3")

# (objective, sampling, cell) -> accuracy by attractors
TABLE_1 = {
    ("lm", "natural", "lstm"): (0.98, 0.91, 0.84, 0.78),
    ("lm", "natural", "onlstm"): (0.98, 0.92, 0.86, 0.82),
    ("lm", "natural", "gru"): (0.97, 0.88, 0.78, 0.73),
    ("lm", "natural", "decay"): (0.96, 0.69, 0.47, 0.36),
    ("lm", "selective", "lstm"): (0.89, 0.98, 0.98, 0.95),
    ("lm", "selective", "onlstm"): (0.90, 0.98, 0.98, 0.95),
    ("lm", "selective", "gru"): (0.87, 0.98, 0.97, 0.94),
    ("lm", "selective", "decay"): (0.83, 0.97, 0.94, 0.91),
    ("classifier", "natural", "lstm"): (0.97, 0.93, 0.87, 0.82),
    ("classifier", "natural", "onlstm"): (0.97, 0.91, 0.84, 0.81),
    ("classifier", "natural", "gru"): (0.97, 0.88, 0.76, 0.69),
    ("classifier", "natural", "decay"): (0.97, 0.90, 0.81, 0.77),
    ("classifier", "selective", "lstm"): (0.60, 0.98, 0.96, 0.97),
    ("classifier", "selective", "onlstm"): (0.64, 0.98, 0.97, 0.98),
    ("classifier", "selective", "gru"): (0.62, 0.95, 0.94, 0.96),
    ("classifier", "selective", "decay"): (0.70, 0.97, 0.96, 0.96),
}
# On constructed sentences with 0 and 1 attractors.
TABLE_2 = {
    ("lm", "natural", "lstm"): (0.77, 0.66),
    ("lm", "natural", "onlstm"): (0.76, 0.70),
    ("lm", "natural", "gru"): (0.74, 0.64),
    ("lm", "natural", "decay"): (0.67, 0.44),
    ("lm", "selective", "lstm"): (0.63, 0.83),
    ("lm", "selective", "onlstm"): (0.60, 0.85),
    ("lm", "selective", "gru"): (0.51, 0.81),
    ("lm", "selective", "decay"): (0.48, 0.79),
}
