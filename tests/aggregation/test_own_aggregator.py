"""The reference's own aggregator, run as that page says, and the prior that every one takes."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from macbook import InputError, Posterior
from macbook.aggregation import BY_NAME, MajorityVote
from macbook.answers import Answers
from macbook.campaign import Campaign
from macbook.cli import main
from macbook.crowds import simulate_awkward
from macbook.models import Learner

PAGE = (Path(__file__).parents[2] / "chapters/reference/own_aggregator.md").read_text("utf-8")
SOURCE, COMMANDS = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
CROWD = simulate_awkward("ordinary", 300)

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "one_coin", raising=False)
    (tmp_path / "one_coin.py").write_text(SOURCE)
    CROWD.answers.to_frame().to_csv(tmp_path / "answers.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("line", COMMANDS.splitlines(), ids=lambda line: line.split()[1])
def test_each_command_takes_it(folder, line):
    words = shlex.split(line)[1:] + ["--jobs", "1"] * ("aggregate" not in line)
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert any("OneCoin" in path.read_text() for path in folder.glob("r*/**/*.[cj]s*"))


def test_it_beats_the_vote_and_gains_from_features(folder):
    alone = Campaign(CROWD.answers, method="one_coin:OneCoin").aggregator
    features = np.eye(3)[CROWD.gold] + np.random.default_rng(0).normal(0, 0.3, (300, 3))
    learner = Learner(workers=alone).fit(features, CROWD.answers)
    vote, merged, joined = (
        np.mean(model.beliefs_.chosen == CROWD.gold)
        for model in (MajorityVote().fit(CROWD.answers), alone, learner)
    )
    assert vote < merged < joined


@pytest.mark.parametrize(
    ("name", "cause"), [("json:loads", "no aggregator"), ("one_coin:Two", "cannot be imported")]
)
def test_what_is_no_aggregator_is_refused(folder, name, cause):
    with pytest.raises(InputError, match=cause):
        Campaign(CROWD.answers, method=name)


@pytest.mark.parametrize("name", BY_NAME)
def test_a_true_prior_helps_and_stands_where_nobody_answered(name):
    answers = CROWD.answers.take((CROWD.answers.task > 0) & (np.arange(1500) % 5 < 2))
    prior = 0.1 + 0.7 * np.eye(3)[CROWD.gold]
    without, with_prior = (BY_NAME[name]().fit(answers, prior=p) for p in (None, prior))
    gain = np.mean(with_prior.predict() == CROWD.gold) - np.mean(without.predict() == CROWD.gold)
    assert gain > 0.05
    np.testing.assert_allclose(with_prior.posterior_[0], prior[0])


@pytest.mark.parametrize(
    "kind", [{"classes": 3}, {"labels": 3}, {"labels": 2}, {"labels": 2, "classes": 4}]
)
def test_the_posterior_agrees_with_the_shapes_that_users_see(kind):
    answers, rng = Answers.empty(5, 1, **kind), np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(answers.n_classes), answers.n_questions)
    posterior = Posterior(answers, probabilities, np.full(answers.n_questions, -1))
    assert posterior.array.shape == answers.posterior_shape
    again = Posterior.from_array(answers, posterior.array)
    np.testing.assert_allclose(again.probabilities, probabilities)
    chosen = posterior.table()["answer" if answers.multilabel else "label"]
    assert chosen.tolist() == probabilities.argmax(axis=1).tolist()
    assert chosen.tolist() == pd.DataFrame(posterior.labels()).to_numpy().ravel().tolist()
