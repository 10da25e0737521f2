import pytest

from datamodules.compositional import scan


@pytest.fixture(scope="session")
def small_split(tmp_path_factory):
    """SCAN's single clauses; "jump" is trained on only by itself."""
    folder = tmp_path_factory.mktemp("split")
    clauses = [each for each in scan.commands() if not {"and", "after"} & {*each.source.split()}]
    for part in ("train", "test"):
        rows = [each for each in clauses if ("jump " in each.source) == (part == "test")]
        (folder / f"{part}.tsv").write_text("".join(f"{each.source}\t{each.target}\n" for each in rows))
    return folder


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """A folder with a random T5 whose pieces are letters."""
    import string

    import transformers

    folder = tmp_path_factory.mktemp("t5")
    pieces = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "▁", "▁I_", "TURN_", *string.ascii_letters, "_"]]
    transformers.T5Tokenizer(vocab=pieces, extra_ids=0).save_pretrained(folder)
    config = transformers.T5Config(vocab_size=64, d_model=16, d_kv=4, d_ff=16, num_layers=2, decoder_start_token_id=0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder
