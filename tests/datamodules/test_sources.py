"""Downloads, against a server on the loopback address."""

import gzip
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from datamodules import sources
from datamodules.errors import InputError
from datamodules.files import replacing, sha256


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A served folder, and a registry whose one source, "toy", points at it."""
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / "a.txt").write_bytes(b"text")
    (folder / "b.gz").write_bytes(gzip.compress(b"more", mtime=0))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    files = {"a.txt": hashlib.sha256(b"text").hexdigest(), "b.gz": None}
    toy = sources.Source("toy", "us", "MIT", f"http://127.0.0.1:{server.server_port}/{{name}}", files)
    monkeypatch.setattr(sources, "registry", lambda: {"toy": toy})
    monkeypatch.setenv("SVA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SVA_DATA_DIR", raising=False)
    yield folder
    server.shutdown()
    server.server_close()


def test_a_source_is_downloaded_once(served):
    assert sources.list_sources()["location"].tolist() == [""]
    location = sources.get_sources("toy")["location"].item()
    (served / "a.txt").unlink()
    assert str(sources.locate("toy")) == location
    assert sources.locate("toy/a.txt").read_bytes() == b"text"


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", b"changed"), ("b.gz", b"<html>"), ("b.gz", gzip.compress(b"x", mtime=0)[:-3])]
)
def test_a_wrong_download_is_refused_and_not_kept(served, name, content, tmp_path):
    (served / name).write_bytes(content)
    with pytest.raises(InputError, match=f"could not get .*{name}"):
        sources.get_sources("toy")
    assert not list((tmp_path / "cache").rglob(f"*{name}"))


def test_the_data_folder_comes_first(served, tmp_path, monkeypatch):
    (tmp_path / "data" / "toy").mkdir(parents=True)
    monkeypatch.setenv("SVA_DATA_DIR", str(tmp_path / "data"))
    assert sources.locate("toy") == tmp_path / "data" / "toy"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("path", ["tyo", "toy/c.txt", "/no/such/file.tsv"])
def test_an_unknown_name_downloads_nothing(served, path, tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        sources.locate(path)
    assert not (tmp_path / "cache").exists()


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as draft:
        draft.write_text("ne")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["linzen_simple", "wikitext2"])
def test_pinned_hashes_are_those_of_the_real_files(name):
    files = sources.registry()[name].files
    assert {file: sha256(sources.locate(name) / file) for file in files} == files
