"""Durations in words, which pages and notices must write alike."""

from atlas_core.records.alerts import Incident


def format_duration(seconds: float) -> str:
    """Such as "250 ms" or "2 min 5 s"."""
    if seconds == 0:
        return "0 s"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    if seconds < 59.95:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    for unit, small_unit, small_size, ratio in (("min", "s", 1, 60), ("h", "min", 60, 60)):
        large, small = divmod(round(seconds / small_size), ratio)
        if large < (60 if unit == "min" else 48):
            return f"{large} {unit} {small} {small_unit}" if small else f"{large} {unit}"
    return f"{seconds / 86400:,.0f} days"


def incident_duration(incident: Incident, now: float) -> str:
    """From its first alert to the end of its last, or to `now` while it is open."""
    return format_duration(max(1, round((incident.ended or now) - incident.fired)))
