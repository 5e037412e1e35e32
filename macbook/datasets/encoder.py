"""Texts to vectors by a sentence-transformers model, which needs macbook's ``text`` extra."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pooch
from joblib import hash as fingerprint
from sklearn.utils import gen_batches
from tqdm import tqdm

from macbook.arrays import Floats
from macbook.errors import InputError, option
from macbook.io import write_atomically
from macbook.progress import is_watched

_TEXTS_PER_FILE = 256


def encode_texts(texts: list[str], encoder: str) -> Floats:
    """Each text is encoded once, whichever collection it comes in and however a run ends."""
    folder = pooch.os_cache("macbook") / "vectors" / _encoder_key(encoder)
    keys = [hashlib.sha256(text.encode(errors="replace")).hexdigest() for text in texts]
    known: dict[str, Floats] = {}
    for path in sorted(folder.glob("[!.]*.npz")):
        with np.load(path) as stored:
            if not set(stored["keys"]).isdisjoint(keys):
                known.update(zip(stored["keys"], stored["vectors"], strict=True))
    if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
        known |= _encode_and_store(new, encoder, folder)
    return np.array([known[key] for key in keys], dtype=float)


def _encode_and_store(texts: dict[str, str], encoder: str, folder: Path) -> dict[str, Floats]:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(f"{option('encoder')} needs macbook's `text` extra installed.") from None
    try:
        model = SentenceTransformer(str(Path(encoder).expanduser()) if "~" in encoder else encoder)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The encoder {encoder!r} cannot be loaded: {cause}") from error
    keys = list(texts)
    found: dict[str, Floats] = {}
    with tqdm(total=len(keys), desc="Encoding", unit="text", disable=not is_watched()) as bar:
        for some in gen_batches(len(keys), _TEXTS_PER_FILE):
            vectors = _encode_whole([texts[key] for key in keys[some]], model)
            with (
                write_atomically(folder / f"{keys[some.start]}.npz") as draft,
                draft.open("wb") as file,
            ):
                np.savez(file, keys=keys[some], vectors=vectors)
            found.update(zip(keys[some], vectors, strict=True))
            bar.update(len(vectors))
    return found


def _encode_whole(texts: list[str], model: Any) -> Floats:
    """A text that is too long for the model gets the mean of its pieces' vectors, by length."""
    pieces = [_pieces(text, model) for text in texts]
    vectors = model.encode([piece for own in pieces for piece in own], show_progress_bar=False)
    ends, whole = np.cumsum([len(own) for own in pieces]), []
    for own, parts in zip(pieces, np.split(vectors, ends[:-1]), strict=True):
        mean = np.average(parts, axis=0, weights=[len(piece) + 1 for piece in own])
        # A mean is shorter than its parts, which would set the long texts apart from the others.
        whole.append(mean * np.linalg.norm(parts, axis=1).mean() / (np.linalg.norm(mean) or 1))
    return np.array(whole, dtype=np.float32)


def _pieces(text: str, model: Any) -> list[str]:
    """Halve a text, between words if it has any, until each piece is within the model's limit."""
    limit = getattr(model, "max_seq_length", None) or np.inf
    if limit == np.inf or len(text) < 2:
        return [text]
    if len(model.tokenizer(text, verbose=False)["input_ids"]) <= limit:
        return [text]
    gap = re.compile(r"\s").search(text, len(text) // 2, len(text) * 3 // 4)
    cut = gap.start() if gap else len(text) // 2
    return _pieces(text[:cut], model) + _pieces(text[cut:], model)


def _encoder_key(encoder: str) -> str:
    """A model in a folder may be trained again, so the times of its files count too."""
    local = Path(encoder).expanduser()
    files = sorted(local.rglob("*")) if local.is_dir() else []
    times = [(str(file.resolve()), file.stat().st_mtime_ns) for file in files]
    return fingerprint((encoder, times, "whole texts"))
