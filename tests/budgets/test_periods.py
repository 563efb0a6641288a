from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.budgets.periods import window_at

ZONES = (
    "UTC Asia/Tokyo Asia/Kathmandu America/New_York America/Havana America/Santiago Africa/Cairo"
)


@pytest.mark.parametrize(
    ("zone", "period", "moment", "starts", "ends"),
    [
        ("Asia/Tokyo", "day", "2027-03-10 14:59", "2027-03-09 15:00", "2027-03-10 15:00"),
        ("Asia/Tokyo", "day", "2027-03-10 15:00", "2027-03-10 15:00", "2027-03-11 15:00"),
        # Days of 23 and 25 hours.
        ("America/New_York", "day", "2027-03-14 12:00", "2027-03-14 05:00", "2027-03-15 04:00"),
        ("America/New_York", "day", "2027-11-07 06:30", "2027-11-07 04:00", "2027-11-08 05:00"),
        # The two passes of a repeated hour.
        ("America/New_York", "hour", "2027-11-07 05:30", "2027-11-07 05:00", "2027-11-07 06:00"),
        ("America/New_York", "hour", "2027-11-07 06:30", "2027-11-07 06:00", "2027-11-07 07:00"),
        # A midnight that is skipped, and one that comes twice.
        ("America/Havana", "day", "2024-03-10 12:00", "2024-03-10 05:00", "2024-03-11 04:00"),
        ("America/Havana", "day", "2024-11-03 05:30", "2024-11-03 04:00", "2024-11-04 05:00"),
        ("Asia/Kathmandu", "hour", "2027-03-10 12:00", "2027-03-10 11:15", "2027-03-10 12:15"),
        ("Europe/Berlin", "month", "2027-03-31 12:00", "2027-02-28 23:00", "2027-03-31 22:00"),
        ("UTC", "month", "2028-02-29 23:59", "2028-02-01 00:00", "2028-03-01 00:00"),
        ("UTC", "month", "2027-12-31 23:59", "2027-12-01 00:00", "2028-01-01 00:00"),
    ],
)
def test_a_period_follows_the_zones_wall_clock(zone, period, moment, starts, ends):
    def unix(text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()

    window = window_at(unix(moment), period, zone)
    assert (window.starts, window.ends) == (unix(starts), unix(ends))


@given(
    st.floats(1.7e9, 2.0e9),
    st.sampled_from(["hour", "day", "month"]),
    st.sampled_from(ZONES.split()),
)
def test_periods_follow_each_other_with_no_gap_or_overlap(time, period, zone):
    window = window_at(time, period, zone)
    assert window.starts <= time < window.ends
    assert window_at(window.starts, period, zone) == window_at(window.ends - 1, period, zone)
    assert window_at(window.ends, period, zone).starts == window.ends
    assert datetime.fromtimestamp(window.ends, ZoneInfo(zone)).minute == 0
