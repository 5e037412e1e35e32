"""Who gave each answer, where a tool records accounts and a batch had named people.

Label Studio's queue hands any question to any account, whatever name the batch put on it. So the
account is the worker. It takes a person's name if the user gives one, or if the exports show that
everybody kept to the questions that bore their name.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts.part import Part, State
from macbook.io.reading import Reading
from macbook.io.tables.cells import map_distinct, show, show_all, tidy_id

# An account that took questions from the queue would have had one name far less often than this.
_OWN_SHARE = 0.8


def credit_accounts(parts: list[Part], reading: Reading) -> tuple[list[Part], list[Any]]:
    """The parts with one name for each person, and the accounts that are still without a name."""
    given = {tidy_id(str(key)): name for key, name in (reading.accounts or {}).items()}
    parts = [_renamed(part, given) for part in parts] if given else parts
    done = [_worked_on(part) for part in parts if part.has_accounts]
    accounts = {who for rows in done for who in rows["worker"].unique()} - set(given.values())
    paired = _pair_off([rows for rows in done if "asked" in rows], accounts, set(given.values()))
    if paired:
        parts = [_renamed(part, paired) if part.has_accounts else part for part in parts]
        listed = ", ".join(f"{account} is {show(name)}" for account, name in sorted(paired.items()))
        reading.notes.append(f"Each account answered the questions for one name: {listed}.")

    unnamed = sorted(accounts - paired.keys(), key=str)
    asked = {
        name for p in parts if p.has_accounts and "asked" in p.rows for name in p.rows["asked"]
    }
    known = accounts | {*given.values(), *paired.values()}
    # Any of these names may belong to any of the accounts, so it must not be a worker beside them.
    loose = {
        name
        for name in asked - known
        if pd.notna(name) and any(not _are_addresses(name, account) for account in unnamed)
    }
    if loose:
        _check_loose_names(parts, loose, unnamed)
        reading.notes.append(
            f"The workers are the accounts {show_all(unnamed)}, as nothing shows which of them is "
            f"{show_all(sorted(loose))}. To name them, {how_to_name()}."
        )
    return _with_questions_handed_on(parts, loose), unnamed


def how_to_name() -> str:
    """The advice for accounts that have no name."""
    return f"give {option('workers')} a table with the columns worker and account"


def _are_addresses(first: Any, second: Any) -> bool:
    """Two addresses can be compared, and the account's is the one that cannot be mistaken."""
    return "@" in str(first) and "@" in str(second)


def _renamed(part: Part, names: dict[Any, Any]) -> Part:
    def name_of(who: Any) -> Any:
        return names.get(tidy_id(str(who)), who)

    columns = {
        c: map_distinct(part.rows[c], name_of) for c in ("worker", "asked") if c in part.rows
    }
    return replace(part, rows=part.rows.assign(**columns), workers=[*map(name_of, part.workers)])


def _worked_on(part: Part) -> pd.DataFrame:
    return part.rows[(part.rows["state"] != State.PENDING) & part.rows["worker"].notna()]


def _pair_off(done: list[pd.DataFrame], accounts: set[Any], taken: set[Any]) -> dict[Any, Any]:
    """The name of each account, if all kept to questions that bore one name, and none shared it."""
    if not done:
        return {}
    # Whoever comes to a question after another person has skipped it is not the one it was for.
    rows = pd.concat([rows[~rows.index.duplicated()] for rows in done]).dropna(subset="asked")
    rows = rows[rows["worker"].isin(accounts) & ~rows["asked"].isin(accounts)]
    shares = rows.groupby("worker")["asked"].value_counts(normalize=True)
    names = dict(shares.index[shares >= _OWN_SHARE].tolist())
    if len(set(names.values()) - taken) < rows["worker"].nunique():
        return {}
    return {account: name for account, name in names.items() if not _are_addresses(account, name)}


def _check_loose_names(parts: list[Part], loose: set[Any], unnamed: list[Any]) -> None:
    for part in parts:
        for name in sorted(loose & set(part.in_state(State.ANSWERED)["worker"].unique()))[:1]:
            raise InputError(
                f"{show(name)} has answers in {part.name}, and may also be one of the accounts "
                f"{show_all(unnamed)}: {how_to_name()}."
            )


def _with_questions_handed_on(parts: list[Part], loose: set[Any]) -> list[Part]:
    """Close each question that another account took, and open a ``loose`` name's others to all."""
    result, handed = [], set()
    for part in parts:
        if "asked" in part.rows:
            rows = _worked_on(part).dropna(subset="asked").query("asked != worker")
            rows = rows.assign(worker=rows["asked"], value=None, state=State.HANDED_ON)
            handed |= set(_questions(rows))
            rows = pd.concat([part.rows, rows[~rows["worker"].isin(loose)]])
            part = replace(part, rows=rows.drop(columns="asked"))
        result.append(part)
    for at, part in enumerate(result if loose else ()):
        is_loose = part.rows["worker"].isin(loose) & (part.rows["state"] == State.PENDING)
        is_done = is_loose & np.array(
            [each in handed for each in _questions(part.rows)], dtype=bool
        )
        rows = part.rows.assign(worker=part.rows["worker"].mask(is_loose.to_numpy(), None))
        result[at] = replace(part, rows=rows[~is_done.to_numpy()])
    return result


def _questions(rows: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(rows.filter(["task", "worker", "label"]).itertuples(index=False, name=None))
