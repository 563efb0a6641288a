"""What users saw in the span, and what caused the failures."""

from collections import Counter
from datetime import tzinfo

import streamlit as st

from atlas_core.monitoring.health import Health
from atlas_core.monitoring.outcomes import Side, Tally, side_of
from atlas_core.monitoring.tiles import Tile
from atlas_core.records.histogram import Histogram
from atlas_core.records.log_links import log_query
from atlas_core.settings import Settings
from atlas_core.ui import charts, format, theme
from atlas_core.ui.health import figures, wording
from atlas_core.ui.text import literal

_SIDES: dict[Side, tuple[str, str]] = {
    "provider": ("The provider", "come from a provider that is down, slow or out of reach"),
    "account": ("Your account", "come from your key, quota, rate limit or a model's name"),
    "request": ("Your requests", "come from requests that the provider refuses"),
}
_NAMED = 3


def users_verdict(health: Health, settings: Settings) -> str:
    """What is wrong now comes first, as the requests that it hurts may not have ended yet."""
    down = health.chains_down(settings)
    troubles = [
        "calls are waiting to retry" if health.is_retrying else "",
        f"no model can answer for {wording.chains(down)}" if down else "",
    ]
    if now := ", and ".join(filter(None, troubles)):
        return f"{now[0].upper()}{now[1:]}. {_ended(health, is_troubled=True)}"
    return _ended(health, is_troubled=False)


def _ended(health: Health, *, is_troubled: bool) -> str:
    requests, late = health.requests, delays(health)
    if not requests.count:
        return f"No request ended in this span{f', and {late}' if late else ''}."
    total = format.plural(requests.count, "request")
    if requests.failed:
        kind = theme.kind(requests.failures.most_common(1)[0][0]).label
        return f"{requests.failed:,} of {total} failed. Most often: {kind}."
    if is_troubled:
        return f"So far {total} ended, without a failure."
    if late:
        return f"None of {total} failed, but {late}."
    if health.saved:
        return f"None of {total} failed, thanks to retries and fallbacks."
    return f"None of {total} failed."


def in_flight(health: Health) -> str:
    """Sentences about attempts that have not ended and about queued calls; empty for neither."""
    found, sentences = [tile.in_flight for tile in health.models], []
    if count := sum(each.count for each in found):
        wait = format.duration(max(each.oldest_wait for each in found))
        sentences.append(f"In flight: {format.plural(count, 'attempt')}, oldest wait {wait}.")
    if queued := sum(each.queued for each in found):
        wait = format.duration(max(each.longest_queued for each in found))
        sentences.append(f"Queued: {format.plural(queued, 'call')}, for up to {wait}.")
    return " ".join(sentences)


def delays(health: Health) -> str:
    """Such as "a/model is stalled"; empty where no model keeps its callers waiting."""
    return " and ".join([*filter(None, map(_delay, health.models))][:_NAMED])


def _delay(tile: Tile) -> str:
    if tile.state in ("stalled", "slow"):
        return f"{tile.name} is {tile.state}"
    if tile.is_overdue:
        return f"a call to {tile.name} is overdue"
    return f"{tile.name} is at its limit" if tile.has_long_queue else ""


def figures_of_users(health: Health) -> None:
    with st.grid(6, min_column_width=140):
        _share(
            "Requests failed",
            health.requests,
            "What users saw: calls and agents' runs that ended in an error after every retry, "
            "or whose caller gave up after a long silence. Those that still wait are not counted.",
        )
        _share(
            "Attempts failed",
            health.attempts,
            "Single requests to providers. Users see none that a retry or a fallback made good.",
        )
        _metric("Saved", format.count(health.saved), "by retry or fallback")
        _percentiles("Latency", health.latency, "Of answered calls, with their retries.")
        _percentiles("First token", health.first_token, "Of streamed calls, with their retries.")
        if health.unpriced:
            spend = format.money(health.spend or None)
            _metric("Spend", spend, f"{format.plural(health.unpriced, 'attempt')} unpriced")
        else:
            _metric("Spend", format.money(health.spend), "in this span")


def blame_verdict(health: Health) -> str:
    attempts = health.attempts
    if not attempts.failed:
        if late := delays(health):
            return f"No attempt has failed, but {late}."
        return "No attempt failed." if attempts.count else "No attempt ended in this span."
    side, kinds = max(_by_side(attempts).items(), key=lambda item: item[1].total())
    models = Counter[str]()
    for flow in health.flows:
        if flow.kind in kinds:
            models[flow.model] += flow.count
    share = "All" if kinds.total() == attempts.failed else "Most"
    return f"{share} failures {_SIDES[side][1]}, most often at {models.most_common(1)[0][0]}."


def blame(health: Health, zone: tzinfo) -> None:
    with st.container():
        if not health.errors:
            return
        over_time, sides = st.columns([2, 1])
        with over_time.card("Failed attempts"):
            chart = figures.errors(health, zone)
            charts.show(chart, key="health.errors", alt="Failed attempts over time, by kind")
        with sides.card("By cause") as card:
            failed = health.span.replace(types=("attempt",), failed=True)
            card.header_extras.page_link(
                "pages/log.py", label="Log", query_params=log_query(failed)
            )
            for side, kinds in _by_side(health.attempts).items():
                badges = " ".join(theme.badge(theme.kind(kind)) for kind, _ in kinds.most_common())
                st.markdown(f"**{_SIDES[side][0]}** · {kinds.total():,}  \n{badges}")


def _by_side(attempts: Tally) -> dict[Side, Counter[str]]:
    sides = {side: Counter[str]() for side in _SIDES}
    for kind, count in attempts.failures.items():
        sides[side_of(kind)][kind] = count
    return sides


def _share(label: str, tally: Tally, explanation: str) -> None:
    of = f"{format.count(tally.failed)} of {format.count(tally.count)}"
    _metric(
        label, format.percent(tally.error_rate), of if tally.count else "no traffic", explanation
    )


def _percentiles(label: str, histogram: Histogram, explanation: str) -> None:
    p50, p95 = (format.duration(histogram.percentile(share)) for share in (0.5, 0.95))
    _metric(f"{label} p50", p50, f"p95 {p95}", explanation)


def _metric(label: str, value: str, note: str, explanation: str | None = None) -> None:
    st.metric(
        label,
        literal(value),
        delta_description=literal(note),
        help=explanation,
        border=True,
        height="stretch",
    )
