"""The labelling tools whose exports are known: one row of data for each."""

from dataclasses import dataclass, field, replace

from macbook.io.layouts.part import State
from macbook.io.tables.headers import NAMES


@dataclass(frozen=True)
class Export:
    """Which columns mark a tool's export, and which play each role.

    Each text is a regular expression for a header in lower case, without spaces, hyphens or inner
    underscores. In a tuple of them, the first that matches just one column wins.
    """

    name: str
    marks: tuple[str, ...]  # each must match a header; one that starts with ! must match none
    task: tuple[str, ...]
    worker: tuple[str, ...]  # none: each file is one worker
    answers: str  # the columns that may hold the answers
    task_parts: str = ""  # the user's columns, which together name a task if none is its id
    likely: str = ""  # those to prefer among them
    gold: tuple[str, ...] = ()  # {} stands for the answers' header
    label: tuple[str, ...] = ()  # the label that a yes-or-no question is about
    asked: tuple[str, ...] = ()  # the worker whom a batch named, beside the account that answered
    content: tuple[str, ...] = ()  # what the task shows, to check ids that the tool gave
    status: tuple[str, ...] = ()
    statuses: dict[str, State | None] = field(default_factory=dict)  # None: the answer counts
    words: dict[str, str] = field(default_factory=dict)  # the tool's own for yes and no
    packed: str = ""  # a column of JSON that holds the answers' columns
    choices: str = ""  # a column for each choice: the groups are its question and its name
    sessions: bool = False  # a worker's id starts with the name of the data set, and a hyphen
    accounts: bool = False  # the workers are the tool's accounts, which may be given names
    ticks: str | None = None  # if answers are ticked boxes, what stands between them
    may_skip: bool = False  # no tick may mean that the worker never saw the task
    mixed: bool = False  # the user's uploaded columns stand among the answers


def _usual(prefix: str, role: str, groups: int = 3) -> tuple[str, ...]:
    return tuple(f"{prefix}({'|'.join(sorted(names))})" for names in NAMES[role][:groups])


SKIPPED, REJECTED = State.SKIPPED, State.REJECTED
REVIEWED = {"submitted": None, "approved": None, "rejected": REJECTED}
CONTENT = ("image", "audio", "video", "url", "text", "html")
STUDIO_FIELDS = "id|annotat(or|ionid)|(created|updated)at|leadtime|agreement|fileupload|question"

MTURK = Export(
    "MTurk results",
    marks=("workerid", r"answer\..*"),
    task=(*_usual(r"input\.", "task"), r"input\..*", "hitid"),
    worker=("workerid",),
    answers=r"answer\..*",
    likely=r".*\.(labels?|answer)",
    gold=_usual(r"input\.", "gold"),
    status=("assignmentstatus",),
    statuses=REVIEWED,
    packed=r"answer\.taskanswers",
)
STUDIO_JSON = Export(
    "a Label Studio export",
    marks=("completedby", "annotationstate"),
    task=(*_usual(r"data\.", "task"), "id"),
    worker=("completedby",),
    answers=r"result\..*",
    gold=_usual(r"data\.", "gold"),
    content=(*(rf"data\.{name}" for name in CONTENT), r"data\..*"),
    status=("annotationstate",),
    statuses={"given": None, "cancelled": SKIPPED, "groundtruth": State.GOLD},
    accounts=True,
    ticks="",
)
STUDIO_CSV = Export(
    "a Label Studio export",
    marks=("annotationid", "annotator", "id"),
    task=_usual("", "task"),
    worker=("annotator",),
    answers=f"(?!({STUDIO_FIELDS}|{'|'.join(CONTENT)})$).+",
    likely="choices?|answer",
    gold=_usual("", "gold"),
    content=CONTENT,
    accounts=True,
    ticks="",
    mixed=True,
)
DOCCANO = Export(
    "a doccano export",
    marks=(
        "id",
        "text|data|filename",
        "labels?|cats",
        "comments",
        f"!{'|'.join(_usual('', 'worker'))}",
    ),
    task=_usual("", "task"),
    worker=(),
    answers="labels?|cats",
    gold=_usual("", "gold"),
    content=("text", "data"),
    ticks="#",
    may_skip=True,
)
PRODIGY = Export(
    "a Prodigy export",
    marks=("_inputhash", "answer"),
    task=(*_usual(r"(meta\.)?", "task", groups=2), "_inputhash"),
    worker=("_annotatorid", "_sessionid"),
    answers="answer|spans|relations",
    likely="answer",
    label=("label",),
    status=("answer",),
    statuses={"accept": None, "reject": None, "ignore": SKIPPED},
    words={"accept": "yes", "reject": "no"},
    sessions=True,
)
POTATO = Export(
    "Potato's results",
    marks=("instanceid", ".+:::.+"),
    task=("instanceid", "id"),
    worker=("user(id)?",),
    answers="",
    choices="(.+?):::(?:scale_)?(.+)",
    ticks="",
    may_skip=True,
)

# The first that fits is taken, so a special case stands before its general one.
EXPORTS = (
    replace(MTURK, marks=(*MTURK.marks, r"input\.task"), label=(r"input\.label",)),
    MTURK,
    replace(
        STUDIO_JSON,
        marks=(*STUDIO_JSON.marks, r"data\.task", r"data\.worker"),
        asked=(r"data\.worker",),
        label=(r"data\.label",),
    ),
    STUDIO_JSON,
    replace(
        STUDIO_CSV,
        marks=("annotator", "task", "worker", "question"),
        answers="answer",
        asked=("worker",),
        label=("label",),
    ),
    STUDIO_CSV,
    DOCCANO,
    replace(DOCCANO, marks=(*DOCCANO.marks[:3], "!(?!(id|text|data|labels?|cats)$).+")),
    replace(
        PRODIGY,
        marks=(*PRODIGY.marks, "accept"),
        answers="accept|spans|relations",
        likely="accept",
        label=(),
        statuses=PRODIGY.statuses | {"reject": REJECTED},
        ticks="",
    ),
    PRODIGY,
    POTATO,
    replace(
        POTATO,
        marks=("id", r"labelannotations\..*"),
        worker=(),
        choices=r"(?i)label_annotations\.(.+?)\.(?:scale_)?(.+)",
    ),
    Export(
        "an Appen report",
        marks=("_unitid", "_workerid"),
        task=("_unitid",),
        worker=("_workerid",),
        answers="(?!_|.*gold(reason)?$).+",
        gold=("{}gold",),
        status=("_tainted",),
        statuses={"false": None, "true": REJECTED},
        ticks="\n",
        may_skip=True,
        mixed=True,
    ),
    Export(
        "Toloka results",
        marks=("assignment:workerid", "output:.*"),
        task=(*_usual("input:", "task"), "input:.*", "assignment:taskid"),
        task_parts="input:.*",
        worker=("assignment:workerid",),
        answers="output:.*",
        gold=("golden:{}",),
        status=("assignment:status",),
        statuses=REVIEWED | {"accepted": None, "skipped": SKIPPED, "expired": SKIPPED},
    ),
)
