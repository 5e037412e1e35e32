"""The sums of the chapter on Community BCC, and wrong solutions to its exercise and its lab."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import fsolve, minimize
from scipy.special import digamma, expit, log_softmax, logit, logsumexp, softmax

from macbook.book.checks import WrongAnswer, all_checks
from macbook.book.notebooks import read_notebook, tagged

CHAPTER = Path(__file__).parents[3] / "chapters" / "04_community_bcc.ipynb"
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
MATRICES = np.array([[[0.9, 0.1], [0.1, 0.9]], [[0.2, 0.8], [0.8, 0.2]]])

WRONG = {
    "4.2": [
        ("np.log(shares) + ", ""),
        ("np.log(shares)", "shares"),
        ("gca->jg", "gac->jg"),
        ("np.log(matrices)", "matrices"),
        ("axis=1", "axis=0"),
    ],
    "4.4a": [
        (" / to_worker", ""),
        ("normalised(r[answers.worker] / to_worker)", "r[answers.worker] / to_worker"),
        ("np.multiply.at(joint, answers.task, to_task)", "joint[answers.task] *= to_task"),
        ("class_prior.copy()", "np.ones_like(class_prior)"),
    ],
    "4.4b": [
        (" / to_task", ""),
        ("normalised(q[answers.task] / to_task)", "(q[answers.task] / to_task)"),
        ("normalised(joint)", "joint"),
    ],
    "4.4c": [
        (" - np.log(z_answers).sum()", ""),
        ("range(10)", "range(1)"),
        ("normalised(q[answers.task] / to_task)", "q[answers.task]"),
    ],
    "4.4d": [
        ("nu - nu**2 * S", "nu + 0 * S"),
        ("s + nu * S * step", "s"),
        ("counts[..., 1]", "counts[..., 0]"),
        ("weight = r[..., None]", "weight = 1"),
    ],
    "4.4e": [
        ("[p**2, (1 - p) ** 2]", "[(1 - p) ** 2, p**2]"),
        ("S + nu**2 * S**2 * V", "S"),
        (" + nu * (1 - nu * S) ** 2 * V", ""),
        (" + (v[..., 1] - v[..., 0]) / 2", ""),
    ],
    "4.4f": [
        (" / own_effect", ""),
        (" - K", " - 0 * K"),
        ("q.sum(axis=0) - q", "q.sum(axis=0) + 0 * q"),
        ("np.log(own_effect) - ", "-"),
        ("digamma(10 + r.sum(axis=0))", "0"),
    ],
}


def mixed_up(*chances):
    """Eve's membership after answers with these (mixed up, careful) probabilities."""
    weights = np.prod([(1 / 4, 3 / 4), *chances], axis=0)
    return weights[0] / weights.sum()


def test_two_answers():
    belief = mixed_up((0.8, 0.1), (0.8, 0.1))
    assert round(belief, 3) == 0.955 and round(belief * 0.2 + (1 - belief) * 0.9, 2) == 0.23


def test_the_spread_of_a_community():
    spread = np.sqrt(2 / 5) * np.array([-1, 1])
    assert expit(logit(0.85) + spread).round(2).tolist() == [0.75, 0.91]


def test_eve_gets_one_right():
    belief = mixed_up((0.8, 0.1), (0.8, 0.1), (0.2, 0.9))
    assert [belief, belief * 0.2 + (1 - belief) * 0.9] == pytest.approx([0.826, 0.322], abs=1e-3)


@pytest.mark.parametrize(
    ("step", "name", "edits", "hint"),
    [
        (
            "d",
            "newton",
            [("    s = s +", "    old = s\n    s = s +"), ("t * (s -", "t * (old -")],
            "new scores",
        ),
        ("e", "moments", [("(v[..., 1] - v[..., 0])", "v[..., 1]")], "v1 - v0"),
        ("f", "fit", [("1 + q.sum(axis=0) - q", "np.ones_like(q)")], "Give each task a class"),
        ("f", "fit", [("q.sum(axis=0) - q", "q.sum(axis=0) + 0 * q")], "own q out"),
        ("f", "fit", [(" / own_effect", "")], "Divide each"),
        ("f", "fit", [("+ by_class", "+ 0 * by_class")], "two sums"),
        ("f", "fit", [(" / own_effect", ""), ("+ by_class", "+ 0 * by_class")], "Both"),
        ("f", "fit", [(" - K", " - 0 * K")], "Subtract K"),
    ],
)
def test_a_common_mistake_in_the_lab_is_named(step, name, edits, hint):
    names = {}
    exec("import numpy as np\nfrom scipy.special import digamma, expit, softmax", names)
    exec("from macbook.aggregation import VoteShares", names)
    exec("from macbook.aggregation.confusion import normalised", names)
    cells = tagged(read_notebook(CHAPTER), "solution")
    source = "\n".join(cell.source for cell in cells if cell.source.startswith("def solved_lab"))
    for old, new in edits:
        assert source.count(old) == 1
        source = source.replace(old, new)
    exec(source, names)
    with pytest.raises(WrongAnswer, match=hint):
        all_checks()[f"4.4{step}"].verdict(names[f"solved_lab_{name}"])


def test_pooling_three_workers():
    records = np.array([[4, 0], [1, 1], [0, 2]])
    r = softmax(np.log([0.75, 0.25]) + records @ np.log(MATRICES[:, 0]).T, axis=1).round(3)
    pooled = r.T @ records
    assert r[:, 0].tolist() == [0.999, 0.628, 0.045]
    assert pooled.round(2).tolist() == [[4.62, 0.72], [0.38, 2.28]]
    assert ((2 + pooled[:, 0]) / (3 + pooled.sum(axis=1))).round(2).tolist() == [0.79, 0.42]


def test_the_mean_logarithm_of_a_dirichlet_entry():
    assert stats.beta(4, 3).expect(np.log) == pytest.approx(digamma(4) - digamma(7))
    counts = np.array([2, 5, 50])
    assert digamma(counts) == pytest.approx(np.log(counts - 0.5), abs=0.02)


def mean_field_bound(joint, q, r):
    product_form = np.outer(r, q)
    return np.sum(product_form * np.log(joint / product_form))


def test_fay():
    joint = np.array([[0.75], [0.25]]) * MATRICES[:, :, 0] / 2
    assert joint / joint.sum() == pytest.approx(np.array([[0.675, 0.075], [0.05, 0.2]]))
    q = softmax(np.array([0.75, 0.25]) @ np.log(joint))
    assert np.round([logit(q[0]), q[0], softmax(np.log(joint) @ q)[0]], 2).tolist() == [
        1.3,
        0.79,
        0.86,
    ]
    best = minimize(lambda x: -mean_field_bound(joint, *expit(np.outer(x, [1, -1]))), [1, 1])
    assert expit(best.x).round(2).tolist() == [0.86, 0.89]


def tilted(s, variance, slope):
    return np.logaddexp(slope**2 * variance / 2, s + (1 - slope) ** 2 * variance / 2)


def divergence(mean, variance, prior_mean, precision):
    """By quadrature, and not by the chapter's formula."""
    x = mean + np.sqrt(variance) * NODES
    log_q = -(NODES**2 + np.log(variance)) / 2
    log_p = (np.log(precision) - precision * (x - np.asarray(prior_mean)[..., None]) ** 2) / 2
    return (log_q - log_p) @ WEIGHTS


def test_gus():
    first = 1 / (1 + 5 * 0.881 * 0.119)
    assert np.round([first, first * 0.881**2, first * 0.119**2], 3).tolist() == [
        0.656,
        0.509,
        0.009,
    ]
    assert np.round([2 + first * (2 - 5 * 0.881), expit(0.42 - 0.25)], 2).tolist() == [0.42, 0.54]

    def loss(x):
        s, variance, slope = x[0], np.exp(x[1]), x[2]
        return 5 * tilted(s, variance, slope) - 2 * s + divergence(s, variance, 2, 1)

    s, log_variance, p = minimize(loss, [0, 0, 0.5]).x
    variance = np.exp(log_variance)
    assert [s, 1 / variance] == pytest.approx([2 + 2 - 5 * p, 1 + 5 * p * (1 - p)], abs=1e-3)
    assert p == pytest.approx(expit(s + variance * (1 - 2 * p) / 2), abs=1e-3)
    assert tilted(s, variance, p) > np.logaddexp(0, s + np.sqrt(variance) * NODES) @ WEIGHTS
    assert np.round([variance, p, (1 - p) ** 2 * variance], 3).tolist() == [0.47, 0.656, 0.056]
    assert round(p / (1 + (1 - p) ** 2 * variance), 2) == 0.62


def test_the_communitys_equations_maximise_the_bound():
    n_1, n_plus, r, m, tau, nu = 2, 5, 3.0, 1.0, 0.7, 1.5

    def loss(x):
        s, mu, k, slope, own, shared = *x[:4], *np.exp(x[4:])
        shifts = np.sqrt(shared) * NODES
        worker = divergence(s, own, mu + (1 - k) * shifts, nu) @ WEIGHTS
        fit = n_1 * s - n_plus * tilted(s, own + k**2 * shared, slope)
        return divergence(mu, shared, m, tau) - r * (fit - worker)

    x = minimize(loss, np.full(6, 0.3)).x
    s, mu, k, p, own, shared = *x[:4], *np.exp(x[4:])
    found = [s, 1 / own, k, 1 / shared, nu * r * (s - mu)]
    derived = [
        mu + (n_1 - n_plus * p) / nu,
        nu + n_plus * p * (1 - p),
        nu * own,
        tau + r * (nu - nu**2 * own),
        tau * (mu - m),
    ]
    assert found == pytest.approx(derived, abs=1e-3)


def test_the_tilted_bound_with_three_classes():
    rng = np.random.default_rng(0)
    s, root = rng.normal(size=3), rng.normal(size=(3, 3))
    grid = np.indices((len(NODES),) * 3).reshape(3, -1).T

    def gap(scale):
        p = np.full(3, 1 / 3)
        for _ in range(50):
            v = (((np.eye(3) - p) @ root * scale) ** 2).sum(axis=1)
            p = softmax(s + v / 2)
        logs = log_softmax(s + scale * NODES[grid] @ root.T, axis=1)
        return WEIGHTS[grid].prod(axis=1) @ logs - (np.log(p) - v / 2)

    assert (gap(0.5) > 0).all()
    # The gap is of the order of the variance squared.
    assert gap(0.02) / gap(0.01) == pytest.approx(16, rel=0.01)


def test_an_answers_mean_log_probability_is_right_to_first_order():
    others, q, mean, v = np.array([[0.3, 0.7], [0.6, 0.4], [0.8, 0.2], [2e-3, 5e-3]])
    joint = others * mean / (1 + q * v)
    t = joint / joint.sum()
    ell = np.log(joint.sum()) + t @ np.log(1 + q * v) - t**2 @ v / 2
    x = np.log(mean) - v / 2 + np.sqrt(v) * np.array(list(product(NODES, NODES)))
    exact = logsumexp(x, b=others, axis=1) @ np.outer(WEIGHTS, WEIGHTS).ravel()
    assert ell == pytest.approx(exact, abs=2e-6)


@pytest.mark.parametrize("tau", [0.7, 1e6])
def test_taking_an_answer_out(tau):
    m, nu, q = 1.0, 1.5, 1e-4

    def refit(weight):
        def slopes(x):
            s, mu = x
            worker = 2 + weight - (5 + weight) * expit(s) - nu * (s - mu)
            return worker, nu * (s - mu) + tau * (m - mu)

        return fsolve(slopes, [0.5, m])[0]

    before, after = refit(0), refit(q)
    p = expit(before)
    own = 1 / (nu + 5 * p * (1 - p))
    total = own + nu**2 * own**2 / (tau + nu - nu**2 * own)
    assert after - before == pytest.approx(q * (1 - p) * total, rel=1e-3)
    assert np.log(expit(after) / p) == pytest.approx(q * (1 - p) ** 2 * total, rel=1e-3)


def test_taking_an_answer_out_of_a_dirichlet():
    count, total, q = 6.0, 10.0, 0.7
    full, without = stats.beta(count, total - count), stats.beta(count - q, total - count)
    p = full.mean()
    assert p / without.mean() == pytest.approx(1 + q * (1 - p) / (count - q))
    assert full.var() / p**2 == pytest.approx((1 - p) / (count + p))


def test_the_posterior_of_a_crowd_without_loops():
    task, worker, said = np.array([[0, 0, 1, 2, 0], [0, 1, 1, 1, 2], [0, 1, 1, 0, 0]])
    rho, omega = np.array([0.4, 0.6]), np.array([0.75, 0.25])
    pi = MATRICES[:, :, said].transpose(2, 0, 1)
    settings = np.array(list(product(range(2), repeat=6)))
    z, g, each = settings[:, :3], settings[:, 3:], np.arange(5)
    joint = pi[each, g[:, worker], z[:, task]].prod(1) * rho[z].prod(1) * omega[g].prod(1)

    def gathered(prior, owner, messages):
        totals = np.array([prior * messages[owner == node].prod(axis=0) for node in range(3)])
        without = totals[owner] / messages
        return totals, without / without.sum(axis=1, keepdims=True)

    to_worker = np.ones((5, 2))
    for _ in range(6):
        by_worker, r_without = gathered(omega, worker, to_worker)
        to_task = np.einsum("ng,ngc->nc", r_without, pi)
        by_task, q_without = gathered(rho, task, to_task)
        to_worker = np.einsum("nc,ngc->ng", q_without, pi)
    z_i, z_j, z_ij = by_task.sum(1), by_worker.sum(1), (q_without * to_task).sum(1)
    ratio = pi * z_ij[:, None, None] / (to_task[:, None] * to_worker[..., None])
    nodes = (by_task[range(3), z] / z_i).prod(1) * (by_worker[range(3), g] / z_j).prod(1)
    posterior = nodes * ratio[each, g[:, worker], z[:, task]].prod(1)
    assert posterior == pytest.approx(joint / joint.sum())
    assert z_i.prod() * z_j.prod() / z_ij.prod() == pytest.approx(joint.sum())


@pytest.mark.parametrize("e", [0.6, 0.95])
def test_how_far_mean_field_falls_short_on_one_answer(e):
    joint, half = np.array([[e, 1 - e], [1 - e, e]]) / 4, np.full(2, 0.5)
    assert softmax(half @ np.log(joint)) == pytest.approx(half)
    assert softmax(np.log(joint) @ half) == pytest.approx(half)
    gap = np.log(joint.sum()) - mean_field_bound(joint, half, half)
    assert gap == pytest.approx(-np.log(2 * np.sqrt(e * (1 - e))))
