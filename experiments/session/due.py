"""Counterbalancing DE and CE, and which session a participant is due."""

import re
from collections.abc import Sequence

from experiments.config.study import AnyStudy
from experiments.session.history import Record

ORDERS = {"de": "de-ce", "ce": "ce-de"}


def same_study(history: list[Record], study: str, source: str) -> list[Record]:
    return [r for r in history if (r["study"], r["source"]) == (study, source) and r.rows != []]


def task_order(history: list[Record], participant: str, starting: str) -> str:
    """The order in which this participant really meets DE and CE, if they start on `starting`."""
    return _orders(history).get(participant, ORDERS[starting])


def balancing_task(history: list[Record]) -> str:
    """The task on which fewer participants have started so far."""
    orders = list(_orders(history).values())
    return min(ORDERS, key=lambda task: orders.count(ORDERS[task]))


def next_due(
    history: list[Record], studies: Sequence[AnyStudy], participant: str
) -> tuple[AnyStudy, int] | None:
    """Among one study's configs and sessions: an unfinished session, else the next, else None."""
    own = {(r["task"], r["session"]): r for r in history if r["participant"] == participant}
    counterbalanced = any(getattr(study, "counterbalance", False) for study in studies)
    order = task_order(history, participant, balancing_task(history) if counterbalanced else "de")
    by_task: dict[str, AnyStudy] = {study.task: study for study in reversed(studies)}
    ordered = [by_task[task] for task in [*order.split("-"), "pairs"] if task in by_task]
    plan = [(study, number) for study in ordered for number in study.session_numbers]
    begun = [(by_task[t], n) for (t, n), r in own.items() if t in by_task and not r.finished]
    return next(iter(begun + [(s, n) for s, n in plan if (s.task, n) not in own]), None)


def next_participant(history: list[Record], studies: Sequence[AnyStudy]) -> str:
    """The latest participant if they have a session due, else the next free number."""
    if not history:
        return "01"
    participant = history[-1]["participant"]
    taken = {record["participant"] for record in history}
    if next_due(history, studies, participant):
        return participant
    while participant in taken:
        stem, digits = re.findall(r"^(.*?)(\d*)$", participant)[0]
        participant = f"{stem}{int(digits or 1) + 1:0{len(digits)}}"
    return participant


def _orders(history: list[Record]) -> dict[str, str]:
    matching = [record for record in reversed(history) if record["task"] in ORDERS]
    return {record["participant"]: record["task_order"] for record in matching}
