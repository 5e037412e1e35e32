"""However the same answers are ordered, named or laid out, their labels are the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from macbook.campaign import Campaign
from macbook.crowds.rehearsal import BIRDS, rehearse
from macbook.io import write_table

AWKWARD = ["007", "7", "NA", "None", "=1+1", "a,b", 'say "hi"', "Zoë", "-1", "1e3", "$x$", "nan"]
quickly = settings(max_examples=6, deadline=None, derandomize=True, database=None)


def answers_of(multilabel, seed):
    """Three workers answer each task in full, so that every layout can hold the answers."""
    world = rehearse(30, multilabel=multilabel, seed=seed)
    pairs = rehearse(30).random_questions(seed, evenly=True).head(90)
    if multilabel:
        return world.fill(pairs.merge(pd.DataFrame({"label": BIRDS}), how="cross")), world
    return world.fill(pairs).rename(columns={"answer": "label"}), world


def labels_of(source, names=None, **options):
    """Each question's label, blank if tied, under the original ``names``."""
    table = Campaign(source, **options).labels_table()
    for column in ("task", "label"):
        table[column] = table[column].map(lambda name: (names or {}).get((column, name), name))  # noqa: B023
    question = ["task", "label"] if "answer" in table else ["task"]
    table = table.set_index(question).sort_index()
    return (
        table["answer" if "answer" in table else "label"]
        .astype(str)
        .mask(table["tie"], "")
        .to_dict()
    )


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("method", ["auto", "mv", "ds", "bcc"])
@quickly
@given(seed=st.integers(0, 10**6))
def test_row_order_and_names_do_not_matter(multilabel, method, seed):
    answers, _ = answers_of(multilabel, seed)
    renamed, names = renaming(answers, seed)
    assert labels_of(renamed, names, method=method) == labels_of(answers, method=method)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_nor_do_they_with_features_or_communities(multilabel, seed):
    answers, world = answers_of(multilabel, seed)
    renamed, names = renaming(answers, seed)
    new_task = {old: new for (column, new), old in names.items() if column == "task"}
    # Features that plainly tell the first bird, so that they are used.
    first = world.truth[BIRDS[0]] if multilabel else world.truth == BIRDS[0]
    features = world.features.assign(hint=first * 1.0)[["hint", "band2"]]
    moved = features.rename(index=new_task).iloc[::-1]
    assert labels_of(renamed, names, features=moved) == labels_of(answers, features=features)
    cbcc = {"method": "cbcc", "communities": 1}
    assert labels_of(renamed, names, **cbcc) == labels_of(answers, **cbcc)


def renaming(answers, seed):
    rng, renamed, names = np.random.default_rng(seed), answers.sample(frac=1, random_state=seed), {}
    for column in ("task", "worker", "label"):
        old = answers[column].unique()
        new = rng.permutation([*AWKWARD, *map(str, range(100, 130))][: len(old)]).tolist()
        renamed[column] = renamed[column].map(dict(zip(old, new, strict=True)))
        names |= {(column, n): o for n, o in zip(new, old, strict=True)}
    return renamed, names


@pytest.mark.parametrize("seed", range(3))
def test_each_single_label_layout_gives_the_same_labels(seed, tmp_path):
    answers, _ = answers_of(False, seed)
    wide = answers.pivot(index="task", columns="worker", values="label")
    write_table(answers.rename(columns={"label": "answer"}), tmp_path / "batch.xlsx")
    write_table(wide.reset_index(), tmp_path / "wide.tsv")
    answers[["worker", "task", "label"]].to_csv(tmp_path / "bare.csv", header=False, index=False)
    mturk = {"task": "HITId", "worker": "WorkerId", "label": "Answer.bird"}
    answers.rename(columns=mturk).assign(AssignmentStatus="Approved").to_csv(
        tmp_path / "mturk.csv", index=False
    )
    expected = labels_of(answers)
    for source in [*tmp_path.iterdir(), wide, [answers[:40], answers[30:]]]:
        assert labels_of(source) == expected, source
    coded = wide.map(BIRDS.index, na_action="ignore").to_numpy(dtype=float)
    names = {("task", n): task for n, task in enumerate(wide.index)}
    assert (
        labels_of(coded, names | {("label", n): bird for n, bird in enumerate(BIRDS)}) == expected
    )


@pytest.mark.parametrize("seed", range(3))
def test_each_multilabel_layout_gives_the_same_labels(seed, tmp_path):
    answers, _ = answers_of(True, seed)
    ticks = answers["label"].where(answers["answer"] == "yes")
    sets = ticks.groupby([answers["task"], answers["worker"]]).agg(lambda some: list(some.dropna()))
    write_table(answers, tmp_path / "long.xlsx")
    write_table(sets.map("#".join).rename("labels").reset_index(), tmp_path / "sets.csv")
    export = [
        {
            "data": {"task": task},
            "annotations": [
                {
                    "completed_by": {"email": worker},
                    "result": [
                        {"type": "choices", "from_name": "bird", "value": {"choices": heard}}
                    ],
                }
                for (_, worker), heard in given.items()
            ],
        }
        for task, given in sets.groupby("task")
    ]
    pd.Series(export).to_json(tmp_path / "export.json", orient="values")
    expected = labels_of(answers)
    for source in [*tmp_path.iterdir(), sets.rename("labels").reset_index()]:
        assert labels_of(source) == expected, source
