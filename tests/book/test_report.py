"""A campaign's report, in a browser with no network."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from macbook.campaign import Campaign
from macbook.crowds.planted import plant_communities

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")

ATTACK = "<script>document.title='hit'</script><img src=x onerror=alert(1)>{{7*7}}"
SECTIONS = ["accuracy", "warnings", "shares", "agreement", "confusions", "workers", "tasks", "read"]


def hostile_campaign(n_classes, multilabel):
    crowd = plant_communities(1, 12, 150, 3, n_classes=n_classes)
    table = crowd.answers.to_frame()
    table = table.assign(**{name: table[name].astype(str) + ATTACK for name in table})
    if multilabel:
        table = table.rename(columns={"label": "labels"}).assign(
            labels=lambda t: t["labels"].str[:9]
        )
    tasks = pd.DataFrame({"task": table["task"].unique(), "text": "Text " + ATTACK})
    inputs = {"tasks": tasks, "show": ["text"]}
    if multilabel:
        return Campaign(table, **inputs)
    checks = Campaign(table).draw_audit(40)
    truth = crowd.gold[checks["task"].str.removesuffix(ATTACK).astype(int)].to_numpy()
    return Campaign(table, audit=checks.assign(answer=[f"{c}{ATTACK}" for c in truth]), **inputs)


@pytest.mark.parametrize(("n_classes", "multilabel"), [(3, False), (12, False), (3, True)])
def test_users_texts_stay_text_and_the_page_fits_and_prints(page, tmp_path, n_classes, multilabel):
    campaign, path = hostile_campaign(n_classes, multilabel), tmp_path / "report.html"
    path.write_text(campaign.report(), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    assert requests == [path.as_uri()] and page.locator("script, img, link").count() == 0
    assert page.locator("section").evaluate_all("all => all.map(one => one.id)") == SECTIONS
    assert "Text " + ATTACK in page.inner_text("#tasks")
    assert "<script>" in page.inner_text("#workers") and "<script>" in page.inner_text(
        "#confusions"
    )
    assert "not proof of bad faith" in page.inner_text("#workers")
    headline = "not been measured" if multilabel else f"{campaign.accuracy().low:.1%}"
    assert headline in page.inner_text(".headline")
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})  # A4 between its margins
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 6


def test_the_size_does_not_grow_with_the_job():
    rng, long = np.random.default_rng(0), "&" * 2000
    names = np.array([f"{n}{long}" for n in range(3000)], dtype=object)
    table = pd.DataFrame(rng.integers([3000, 500, 90], size=(9000, 3))).map(names.__getitem__)
    tasks = pd.DataFrame({"task": names, "text": long})
    campaign = Campaign(
        table.set_axis(["task", "worker", "label"], axis=1), tasks=tasks, show="text", method="mv"
    )
    assert len(campaign.report().encode()) < 400_000
    assert json.loads(json.dumps(campaign.facts(), allow_nan=False))["estimated_error"] is None
