"""The column ``draw``, in which each row of an audit records how it came to be drawn.

``17/100 from 980/1000 #9c1e3fa2`` is row 17 of 100, drawn from the 980 questions that were open
in a job of 1000. The first four letters of the code are the same throughout one draw. The last four
are a checksum of one of the crowd's answers to the row's question, by which the job is recognised
even after it has gained tasks and answers.
"""

from zlib import crc32

import numpy as np
import pandas as pd

from macbook.alignment import as_text
from macbook.answers import Answers
from macbook.arrays import Ints
from macbook.errors import InputError

_FORM = (
    r"^(?P<row>\d{1,9})/(?P<n_rows>\d{1,9}) from (?P<n_open>\d{1,9})/(?P<n_questions>\d{1,9}) "
    r"#(?P<code>[0-9a-f]{4})(?P<checksum>[0-9a-f]{4})$"
)
_NO_ANSWER = "0000"


def write_records(questions: Ints, n_open: int, n_questions: int, answers: Answers) -> list[str]:
    """The record of each of the ``questions`` of one draw, in the order of the file."""
    checksums, code = _checksums(questions, answers), _checksum(*questions.tolist())
    return [
        f"{row}/{len(questions)} from {n_open}/{n_questions} #{code}"
        + min(checksums.get(question, [_NO_ANSWER]))
        for row, question in enumerate(questions.tolist(), start=1)
    ]


def read_records(texts: pd.Series, questions: Ints, answers: Answers) -> pd.DataFrame:
    """The parts of each record, which are NaN where there is none.

    The columns are ``row, n_rows, n_open, n_questions, code`` and ``is_foreign``. The last is true
    if the answer that the record was made from is not among these ``answers``.
    """
    texts = texts.reset_index(drop=True).astype("string").str.strip().str.lower()
    parts = texts.str.extract(_FORM)
    if len(damaged := texts[texts.notna() & parts["row"].isna()]):
        raise InputError(
            f"The checks' column 'draw' holds {damaged.iloc[0]!r}; put back what was written there."
        )
    checksums = _checksums(questions, answers)
    is_foreign = [
        checksum != _NO_ANSWER and checksum not in checksums.get(question, ())
        for question, checksum in zip(questions, parts["checksum"].fillna(_NO_ANSWER), strict=True)
    ]
    numbers = parts[["row", "n_rows", "n_open", "n_questions"]].astype(float)
    return numbers.assign(code=parts["code"], is_foreign=is_foreign)


def _checksums(questions: Ints, answers: Answers) -> dict[int, list[str]]:
    """A checksum for every answer to each of these questions."""
    own = answers.take(np.isin(answers.question, questions))
    found: dict[int, list[str]] = {}
    for question, names in zip(own.question.tolist(), own.to_frame().to_numpy(), strict=True):
        found.setdefault(question, []).append(_checksum(*names))
    return found


def _checksum(*names: object) -> str:
    text = "\n".join(map(as_text, names)).casefold()
    return f"{crc32(text.encode(errors='replace')) % 2**16:04x}"
