"""Three rounds of `macbook suggest` on a real Label Studio, with three simulated accounts.

    python live.py LABEL_STUDIO_COMMAND FOLDER

The server listens on 127.0.0.1 only, with its telemetry off, and keeps its data in a temporary
folder. In the first round the accounts take whatever its queue hands them. In the others they
filter by their name, as `suggest` advises. FOLDER gets the batches, the exports, and a log of
who really said what, against which `test_rounds.py` checks the reading.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import requests

CLASSES = ["cat", "dog", "bird"]
ACCURACY = {"ann": 0.9, "bob": 0.8, "cy": 0.7}
N_TASKS, N_QUESTIONS, N_ROUNDS = 14, 12, 3
OFFLINE = {
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def server(command, folder):
    """Start Label Studio, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [command, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder / "server")}
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 600
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(line, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            while not is_up(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"Label Studio did not start:\n{Path(log.name).read_text()[-2000:]}")
                time.sleep(1)
            yield address
        finally:
            process.terminate()


def is_up(address):
    with suppress(requests.ConnectionError), requests.Session() as session:
        session.trust_env = False
        return session.get(f"{address}/health", timeout=60).ok
    return False


class Account:
    """A simulated person, who signs up and then works through the API."""

    def __init__(self, address, name):
        self.address, self.name, self.session = address, name, requests.Session()
        # A proxy that the environment names must not see these requests.
        self.session.trust_env = False
        self.session.get(f"{address}/user/signup/", timeout=60)
        form = {"email": f"{name}@example.org", "password": secrets.token_hex(12)}
        form["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        self.session.post(f"{address}/user/signup/", form, timeout=60).raise_for_status()
        self.number = self.call("GET", "current-user/whoami")["id"]

    def call(self, method, path, body=None):
        """The reply's JSON, or None if nothing was found."""
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"]}
        url = f"{self.address}/api/{path}"
        reply = self.session.request(method, url, json=body, headers=headers, timeout=60)
        if reply.status_code == 404:
            return None
        reply.raise_for_status()
        return reply.json()

    def next_item(self, project, own_only):
        """The next of the queue or, as 'Label Tasks As Displayed' gives, of this person's own."""
        if not own_only:
            return self.call("GET", f"projects/{project}/next")
        rule = {"filter": "filter:tasks:data.worker", "operator": "equal", "type": "String"}
        filters = {"conjunction": "and", "items": [rule | {"value": self.name}]}
        view = {"filters": filters, "selectedItems": {"all": True, "excluded": []}}
        return self.call("POST", f"dm/actions?id=next_task&project={project}", view)

    def answer(self, item, label):
        choice = {"from_name": "answer", "to_name": "question", "type": "choices"}
        result = [choice | {"value": {"choices": [label]}}]
        self.call("POST", f"tasks/{item['id']}/annotations/", {"result": result, "lead_time": 1})


def macbook(folder, *arguments):
    command = Path(sys.executable).with_name("macbook")
    subprocess.run([command, *map(str, arguments)], cwd=folder, check=True)


def run_rounds(address, folder):
    rng = np.random.default_rng(0)
    people = [Account(address, name) for name in ACCURACY]
    manager, files, log = people[0], [], []
    truth = {f"{n:03}": CLASSES[n % len(CLASSES)] for n in range(N_TASKS)}
    texts = [f"A made-up note about pet {task}" for task in truth]
    pd.DataFrame({"task": [*truth], "text": texts}).to_csv(folder / "tasks.csv", index=False)
    crowd = pd.DataFrame([(p.name, p.number) for p in people], columns=["worker", "account"])
    crowd.to_csv(folder / "workers.csv", index=False)
    # A person who is handed a question twice says the same again.
    opinions = {
        (name, task): true if rng.random() < accuracy else str(rng.choice(CLASSES))
        for name, accuracy in ACCURACY.items()
        for task, true in truth.items()
    }
    options = ["--classes", ",".join(CLASSES), "--workers", "workers.csv", "--tasks", "tasks.csv"]

    for turn in range(1, N_ROUNDS + 1):
        batch, export = folder / f"batch{turn}.json", folder / f"export{turn}.json"
        request = ["--show", "text", "-n", N_QUESTIONS, "--out", batch.name]
        macbook(folder, "suggest", *files, *options, *request)
        interface = batch.with_suffix(".interface.xml").read_text(encoding="utf-8")
        settings = {"title": f"Round {turn}", "label_config": interface}
        project = manager.call("POST", "projects/", settings)["id"]
        manager.call("POST", f"projects/{project}/import", json.loads(batch.read_bytes()))
        working = list(people)
        while working:
            person = working[rng.integers(len(working))]
            if (item := person.next_item(project, own_only=turn > 1)) is None:
                working.remove(person)
                continue
            task = item["data"]["task"]
            person.answer(item, opinions[person.name, task])
            log.append(
                (turn, task, item["data"]["worker"], person.name, opinions[person.name, task])
            )
        exported = manager.call("GET", f"projects/{project}/export?exportType=JSON")
        export.write_text(json.dumps(exported) + "\n", encoding="utf-8")
        files += [batch.name, export.name]

    columns = ["round", "task", "asked", "worker", "label"]
    pd.DataFrame(log, columns=columns).to_csv(folder / "log.csv", index=False)
    macbook(folder, "aggregate", *files, *options, "--out", "results")


def main(command, target):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with server(command, folder) as address:
            run_rounds(address, folder)
        target.mkdir(parents=True, exist_ok=True)
        for path in [*folder.glob("*.json"), *folder.glob("*.csv")]:
            shutil.copyfile(path, target / path.name)
    checks = Path(__file__).with_name("test_rounds.py")
    subprocess.run([sys.executable, "-m", "pytest", "-q", checks], check=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
