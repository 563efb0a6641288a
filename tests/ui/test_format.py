from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.ui import format, theme


@pytest.mark.parametrize(
    ("show", "value", "shown"),
    [
        (format.money, None, "unpriced"),
        (format.money, Decimal(0), "$0.00"),
        (format.money, Decimal("0.9"), "$0.90"),
        (format.money, Decimal("0.075"), "$0.075"),
        (format.money, Decimal("0.0000123"), "$0.000012"),
        (format.money, 1234.5, "$1,234.50"),
        (format.money, -0.3, "−$0.30"),
        (format.duration, None, "–"),
        (format.duration, 0.0421, "42 ms"),
        (format.duration, 0.9999, "1 s"),
        (format.duration, 59.99, "1 min"),
        (format.duration, 125, "2 min 5 s"),
        (format.duration, 3599.9, "1 h"),
        (format.duration, 3 * 86400, "3 days"),
        (format.count, 99_999, "99,999"),
        (format.count, 128_000, "128k"),
        (format.count, 999_999, "1M"),
        (format.percent, 0.00001, "<0.1%"),
        (format.percent, 0.99999, ">99.9%"),
        (format.percent, 0.05, "5%"),
        (format.ago, 1.5, "just now"),
        (format.ago, 61, "1 minute ago"),
    ],
)
def test_figures_read_as_people_say_them(show, value, shown):
    assert show(value) == shown


def test_a_time_is_shown_in_the_viewers_zone():
    assert format.moment(15 * 3600, ZoneInfo("Asia/Tokyo")) == "2 Jan 1970, 00:00 JST"


def test_every_error_kind_has_a_colour_of_its_own():
    assert len({theme.KINDS[kind].color for kind in ATTEMPT_ERRORS}) == len(ATTEMPT_ERRORS)
