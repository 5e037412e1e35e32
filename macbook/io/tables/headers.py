"""The headers that a table may use for each role, and how the header row is found."""

import re
from collections.abc import Collection, Sequence

# For each role, groups of names in order of preference. Two matches in one group are ambiguous.
NAMES = {
    role: [frozenset(group.split()) for group in groups]
    for role, groups in {
        "task": ["task", "taskid item itemid instance instanceid exampleid sampleid", "id"],
        "worker": [
            "worker",
            "workerid annotator annotatorid rater raterid coder labeler labeller completedby",
            "user userid username",
        ],
        "label": ["label", "class category tag choice"],
        "labels": ["labels", "tags choices"],
        "answer": ["answer", "response"],
        "gold": ["gold", "truth goldlabel goldlabels goldanswer truelabel groundtruth"],
        "status": ["assignmentstatus", "status"],
        "answers_so_far": ["answerssofar"],
        "capacity": ["capacity"],
        "cost": ["cost"],
    }.items()
}
KNOWN = frozenset(name for groups in NAMES.values() for group in groups for name in group)
REMARKS = ("comment", "comments", "note", "notes", "remark", "remarks")
ANSWER_WORDS = re.compile("(annotation|answer|judge?ment|label|rating|response|vote)s?")
PLAIN_TABLE = (
    "If nothing fits, make a table of three columns, with the header task,worker,label and a row "
    "such as photo1,ann,cat for each answer."
)
OPENERS = frozenset().union(*NAMES["task"], *NAMES["worker"])

Rows = Sequence[Sequence[str]]


def header_key(header: object) -> str:
    """A header without its case, spaces and punctuation, so that ``Task ID`` is ``task_id``."""
    return "".join(filter(str.isalnum, str(header).casefold()))


def headers_of(*roles: str) -> frozenset[str]:
    """Every header that may stand for one of these roles."""
    return frozenset().union(*(group for role in roles for group in NAMES[role]))


def count_known(row: Sequence[str], named: Collection[str]) -> int:
    """How strongly a row looks like a header: the number of known or user-given names in it."""
    keys = [header_key(cell) for cell in row if cell]
    found = {key for key in keys if key in KNOWN or key in named}
    # One name alone may be a class, such as "gold", or a title, unless it heads a column of ids.
    if len(found) == 1 and not (found & set(named) or OPENERS & set(keys)):
        return 0
    return len(found)


def find_header(rows: Rows, named: Collection[str]) -> tuple[int, bool]:
    """The position of a table's first row among ``rows``, and whether it has known names."""
    filled = [sum(map(bool, row)) for row in rows]
    scores = [count_known(row, named) for row in rows]
    # A title has a cell or two. A row of data could have two as well, in a table that narrow.
    enough = min(3, max(filled))
    first = next(
        position
        for position, row in enumerate(rows)
        if filled[position] + _has_blank_corner(row, rows[position + 1 :]) >= enough
    )
    best = max(range(len(rows)), key=lambda position: (scores[position], filled[position]))
    # One known name below a row as full as its own is an id, as "task" is in a list of words.
    is_first = best <= first or filled[best] > max(filled[:best]) or max(filled) == 1
    if scores[best] > 1 or (scores[best] and is_first and filled[best] >= min(2, enough)):
        return best, True
    return first, False


def _has_blank_corner(row: Sequence[str], below: Rows) -> bool:
    return any(row) and not row[0] and any(other[0] for other in below if other)
