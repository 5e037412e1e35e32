"""Users' files in, result tables out."""

from macbook.io.answer_files import AnswerFiles, read_answer_files, read_answers
from macbook.io.features import join_features
from macbook.io.label_studio import label_studio_config, write_label_studio
from macbook.io.reading import LAYOUTS, ReadReport
from macbook.io.writing import write_atomically, write_table

__all__ = [
    "LAYOUTS",
    "AnswerFiles",
    "ReadReport",
    "join_features",
    "label_studio_config",
    "read_answer_files",
    "read_answers",
    "write_atomically",
    "write_label_studio",
    "write_table",
]
