"""Trains, tests and predicts each run of a plan. As a script, it is what torchrun starts."""

import json
import sys
from pathlib import Path

import lightning_sva as sva


def train_each(plan, out, layout):
    for name, configs in plan.items():
        folder = sva.fit(*configs, layout, out=Path(out, name)).attrs["folder"]
        for command, size in (("test", 23), ("predict", 23), ("test", 1)):
            small = {"data.test_size": size, "data.eval_batch_size": 10, "trainer.enable_progress_bar": False}
            getattr(sva, command)(folder, small, layout, out=Path(folder, f"{command}-{size}"))


if __name__ == "__main__":
    train_each(*json.loads(sys.argv[1]))
