"""Users' files in, result tables out."""

from macbook.io.answer_files import AnswerFiles, read_answer_files, read_answers
from macbook.io.checks import read_checks
from macbook.io.features import join_features, read_features
from macbook.io.gold import read_gold
from macbook.io.label_studio import label_studio_config, write_label_studio
from macbook.io.lists import read_task_details, read_tasks, read_workers
from macbook.io.reading import LAYOUTS, ReadReport
from macbook.io.writing import check_output, write_atomically, write_table

__all__ = [
    "LAYOUTS",
    "AnswerFiles",
    "ReadReport",
    "check_output",
    "join_features",
    "label_studio_config",
    "read_answer_files",
    "read_answers",
    "read_checks",
    "read_features",
    "read_gold",
    "read_task_details",
    "read_tasks",
    "read_workers",
    "write_atomically",
    "write_label_studio",
    "write_table",
]
