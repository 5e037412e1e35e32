"""From texts to features."""

from collections.abc import Iterable
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from macbook.arrays import Floats
from macbook.datasets.encoder import encode_texts
from macbook.errors import InputError

N_COMPONENTS = 200
MAX_NGRAMS = 200_000
_ITERATIONS, _SPARE = 3, 20

# The mark of a collection lies between this and twice this: too small to matter to any model.
_LEAST_MARK = 1e-9


class TextFeatures(TransformerMixin, BaseEstimator):
    """Turns texts into numbers, and later texts into numbers of the same meaning.

    By default, character 2- to 5-grams are weighted by TF-IDF and reduced to 200 components by SVD.
    That needs no download, and suits any language. What a component means depends on the collection
    that was fitted, so one more column holds a tiny constant that marks this collection. By that
    mark, the models refuse features that were made from another.

    A :class:`macbook.models.Learner` that is given texts keeps one of these for itself. To use an
    encoder, put ``TextFeatures(encoder)`` before the learner in a ``Pipeline``.

    Parameters
    ----------
    encoder
        The name or folder of a sentence-transformers model, which needs macbook's ``text`` extra.
        It shows its progress, and its vectors are kept in the user's cache folder. A text that is
        longer than the model's limit is encoded in pieces, whose vectors are averaged.

    Examples
    --------
    >>> from macbook.datasets import TextFeatures
    >>> features = TextFeatures().fit(["a happy dog", "a happy frog", "tax returns"])
    >>> dog, tax, new = features.transform(["a happy dog", "tax returns", "happy dogs"])
    >>> bool(new @ dog > new @ tax)
    True
    """

    def __init__(self, encoder: str | None = None) -> None:
        self.encoder = encoder

    def fit(self, texts: Iterable[str], y: Any = None) -> Self:
        """Learn the n-grams' weights and components. An encoder has nothing to learn."""
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Iterable[str], y: Any = None) -> Floats:
        """:meth:`fit`, then :meth:`transform`, in one pass over the texts."""
        texts = _as_texts(texts)
        if not any(text.strip() for text in texts):
            raise InputError("There is no text to make features from.")
        self.ngrams_ = None
        if self.encoder is not None:
            return encode_texts(texts, self.encoder)
        per_text, words = _word_counts(texts)
        self.ngrams_ = CountVectorizer(
            analyzer="char_wb", ngram_range=(2, 5), max_features=MAX_NGRAMS
        )
        self.weighting_ = TfidfTransformer(sublinear_tf=True)
        weights = self.weighting_.fit_transform(per_text @ self.ngrams_.fit_transform(words))
        self.projection_ = _leading_directions(weights, min(N_COMPONENTS, *weights.shape))
        checksum = crc32("\n".join(texts).encode(errors="replace"))
        self.mark_ = _LEAST_MARK * (1 + checksum / 2**32)
        return self._marked(weights @ self.projection_)

    def transform(self, texts: Iterable[str]) -> Floats:
        """A row of features for each text, shape (n_texts, n_features)."""
        check_is_fitted(self)
        texts = _as_texts(texts)
        if self.ngrams_ is None:
            return encode_texts(texts, str(self.encoder))
        if not any(text.strip() for text in texts):
            return self._marked(np.zeros((len(texts), self.projection_.shape[1])))
        per_text, words = _word_counts(texts)
        weights = self.weighting_.transform(per_text @ self.ngrams_.transform(words))
        return self._marked(weights @ self.projection_)

    def _marked(self, components: Floats) -> Floats:
        return np.column_stack([components, np.full(len(components), self.mark_)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def _word_counts(texts: list[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    """How often each text has each word, and the words. Each is then cut into n-grams only once."""
    counter = CountVectorizer(tokenizer=str.split, token_pattern=None)
    return counter.fit_transform(texts), counter.get_feature_names_out()


def _leading_directions(weights: sparse.csr_matrix, n: int) -> Floats:
    """The first ``n`` right singular vectors, by subspace iteration; shape (n_ngrams, n).

    scikit-learn's ``TruncatedSVD`` spends most of its time on factorising matrices with a row for
    each n-gram. Here only those with a row for each text are factorised.
    """
    rough = weights.astype(np.float32)
    turned = rough.T.tocsr()
    basis = np.random.default_rng(0).standard_normal((rough.shape[0], n + _SPARE), np.float32)
    for _ in range(_ITERATIONS):
        basis = linalg.qr(rough @ (turned @ basis), mode="economic")[0]
    spanned = weights.T @ basis.astype(float)
    squares, rotation = linalg.eigh(spanned.T @ spanned)
    squares, rotation = squares[::-1][:n], rotation[:, ::-1][:, :n]
    # Repeated texts leave components that hold only rounding errors, which rescaling would blow up
    # into features.
    sizes = np.sqrt(np.where(squares > 1e-10 * squares[0], squares, np.inf))
    # A vector's sign is arbitrary, so it is fixed by its largest entry.
    signs = np.sign(rotation[np.abs(rotation).argmax(axis=0), np.arange(n)])
    return spanned @ (rotation * signs / sizes)


def text_features(texts: Iterable[str], encoder: str | None = None) -> Floats:
    """The features of one whole collection of texts, as :class:`TextFeatures` makes them.

    Without an encoder they cannot be compared with those of another call. For a model that is to
    judge new texts, fit it to the texts themselves.

    Examples
    --------
    >>> from macbook.datasets import text_features
    >>> rows = text_features(["a happy dog", "a happy frog", "tax returns"])
    >>> bool(rows[0] @ rows[1] > rows[0] @ rows[2])
    True
    """
    return TextFeatures(encoder).fit_transform(texts)


def collection_marks(features: Floats) -> Floats:
    """The mark that :class:`TextFeatures` left in each column, or NaN; shape (n_features,)."""
    first = features[0]
    is_mark = (first >= _LEAST_MARK) & (first <= 2 * _LEAST_MARK)
    is_mark[is_mark] = (features[:, is_mark] == first[is_mark]).all(axis=0)
    return np.where(is_mark, first, np.nan)


def _as_texts(texts: Any) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Give a list of texts, even if there is only one.")
    if isinstance(texts, pd.DataFrame | np.ndarray) and texts.ndim == 2:
        if texts.shape[1] != 1:
            raise InputError(f"The texts must stand in one column, not {texts.shape[1]}.")
        texts = np.asarray(texts)[:, 0]
    return [str(text) for text in texts]
