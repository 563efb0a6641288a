from urllib.parse import parse_qs, urlencode

import pytest

from atlas_core.errors import InvalidRequestError
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.log_links import log_query, parse_time, read_query

NOW = 1_800_000_000.0


def test_a_link_holds_the_whole_filter():
    wanted = LogFilter(
        since=NOW - 60.25,
        until=NOW,
        traffic=("sandbox",),
        types=("attempt", "call"),
        models=("a/b&c=d",),
        user="ana + bo #1",
        text="100%",
        pattern=7,
        failed=True,
    )
    assert read_query(parse_qs(urlencode(log_query(wanted), doseq=True)), NOW) == wanted


def test_a_requests_link_is_short():
    assert urlencode(log_query(LogFilter(run_id="abc")), doseq=True) == "request=abc"


@pytest.mark.parametrize(
    ("text", "age"),
    [
        ("90s", 90),
        ("1.5H", 5400),
        ("7d", 7 * 86400),
        ("999999999w", NOW),
        ("2027-01-15T08:00", 0),
        ("2027-01-15T08:00+01:00", 3600),
        ("0001-01-01", NOW),
    ],
)
def test_a_time_is_an_age_or_an_iso_time(text, age):
    assert parse_time(text, NOW) == NOW - age


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"since": ["-5h"]}, "not a time"),
        ({"since": ["1h"], "until": ["2h"]}, "must end after"),
        ({"group": ["1 OR 1"]}, "must be a number"),
        ({"model": list(map(str, range(101)))}, "at most 100"),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_cause(query, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        read_query(query, NOW)
