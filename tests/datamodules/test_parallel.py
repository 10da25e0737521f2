import pytest

from datamodules import ParallelDataModule
from datamodules.errors import InputError


def bound(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(text.encode())
    data = ParallelDataModule(path=str(folder), min_count=1)
    data.bind("translation", *data.learn_vocabulary("translation"))
    return data


def test_lines_pair_up_and_no_source_is_on_two_sides(tmp_path):
    data = bound(
        tmp_path,
        train_en="\ufeffA dog &apos;s\r\n\r\nseen\r\nheld\r\n\r\n\r\n",
        train_de="Ein  Hund &amp;quot;\n\nx\ny",
        val_en="held\n",
        val_de="y\n",
        test_en="Seen\na cat\n",
        test_de="x\nEine Katze\n",
    )
    assert data.items("train")["reference"].tolist() == ["ein hund &quot;"] and "'s" in data.vocabulary.words
    assert data.items("test")["unknown_words"].tolist() == [1, 1]
    (batch,) = data.train_dataloader()
    assert [data.vocabulary.outputs[word] for word in batch.target[0]] == ["<s>", "ein", "hund", "&quot;", "</s>"]


def test_one_pair_is_split_by_its_sources(tmp_path):
    lines = "".join(f"w {n % 200}\n" for n in range(400))
    data = bound(tmp_path, all_en=lines, all_de=lines)
    parts = [set(data.items(split)["reference"]) for split in ("train", "validation", "test")]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 200


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_en": "x\ny\n", "a_de": "x\n"}, "has 2 lines, but .* has 1"),
        ({"a_en": "x\ny\nz", "a_de": "x\n\nz"}, r"a\.de, line 2: the line is empty"),
        ({"a_en": "x\n"}, r"no a\.de beside it"),
        ({"a_fr": "x\n"}, r"train\.en and train\.de"),
    ],
)
def test_files_that_do_not_pair_are_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        bound(tmp_path, **files)
