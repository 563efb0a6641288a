"""Which model answered, and how long requests queued: for a chain with a pool or a limit."""

import streamlit as st

from atlas_core.simulation.report import Report
from atlas_core.ui import format, notices
from atlas_core.ui.lab.experiment import Experiment, report
from atlas_core.ui.text import literal


def draw(experiment: Experiment) -> None:
    """The card with each model's share and the queue. It needs a pool, or a request that queued."""
    config = experiment.config
    entries = config.settings.chain_for(config.chain).models
    pool_of = {
        model: entry
        for entry in entries
        if entry in config.settings.pools
        for model in config.settings.members_of(entry)
    }
    with notices.reported():
        runs = {
            "Saved": report(experiment, config),
            "Draft": report(experiment, experiment.draft),
        }
        if not (pool_of or any(run.queueing and run.queueing.requests for run in runs.values())):
            return
        purpose = "Who answered, and the wait while every model was at its limit."
        with notices.card("Pools and limits", purpose):
            shares, queue = st.columns([3, 2])
            names = [
                literal(f"{model} ({pool_of[model]})" if model in pool_of else model)
                for model in runs["Saved"].models
            ]
            columns = {name: _shares(run) for name, run in runs.items()}
            shares.table({"Answered by": names, **columns}, border="horizontal")
            columns = {name: _queue(run) for name, run in runs.items()}
            queue.table({"Queued": ["Requests", "Mean", "Longest"], **columns}, border="horizontal")


def _shares(run: Report) -> list[str]:
    answers = (run.answered_by_model[model] for model in run.models)
    return [literal(format.percent(count / max(1, run.requests))) for count in answers]


def _queue(run: Report) -> list[str]:
    if not (run.queueing and run.queueing.requests):
        return ["0", format.MISSING, format.MISSING]
    requests, *waits = run.queueing
    return [format.count(requests), *(literal(format.duration(wait)) for wait in waits)]
