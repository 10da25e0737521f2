"""A cache key for generated corpora."""

import hashlib
from importlib.metadata import version
from pathlib import Path


def fingerprint() -> str:
    """Hash what a corpus depends on besides its arguments: grammar, lexicon, code and inflection."""
    package = Path(__file__).parent
    sources = sorted(path for path in package.iterdir() if path.suffix in {".py", ".pcfg", ".yaml"})
    digest = hashlib.sha256(version("lemminflect").encode())
    for path in (*sources, package.parent / "inflection.py"):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
