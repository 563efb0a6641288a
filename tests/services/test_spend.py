import pytest

from atlas_core import Atlas, errors
from atlas_core.access import Role
from atlas_core.budgets.spend import ALL_TIME
from atlas_core.services.spend import SpendService
from tests.support.provider import chain_settings
from tests.support.services import holding

BUDGETS = {
    "own": {"per": "user", "period": "month", "tokens": 10**6},
    "shared": {"per": "all", "period": "month", "tokens": 10**6},
}


def test_a_user_reads_only_their_own_figures(serve_provider):
    with Atlas(chain_settings(serve_provider("Hi"), budgets=BUDGETS)) as atlas:
        for user in ("ana", "ben"):
            atlas.text("default", "Hello", user=user)
        assert atlas.engine.log.flush()
        ana, operator = (SpendService(atlas.engine, holding(r)) for r in (Role.USER, Role.OPERATOR))

        def seen(spend):
            own = {each.cap.holder for each in spend.allowances("own", sandbox=False)}
            spenders = set(spend.breakdown(ALL_TIME, "user", sandbox=False))
            return own, spenders, len(spend.allowances("shared", sandbox=False))

        assert seen(operator) == ({"ana", "ben"}, {"ana", "ben"}, 1)
        assert seen(ana) == ({"ana"}, {"ana"}, 0)
        assert b"ben" in operator.export(ALL_TIME, "user", sandbox=False)
        assert b"ben" not in ana.export(ALL_TIME, "user", sandbox=False)
        for months in (ana.by_month(sandbox=False), ana.over_time(ALL_TIME, 3600, sandbox=False)):
            assert [each.attempts for each in months.values()] == [1]
        with pytest.raises(errors.AccessDeniedError):
            SpendService(atlas.engine, holding(Role.NONE)).export(ALL_TIME, "user", sandbox=False)
        by_holder = {each.cap.holder: each for each in operator.allowances("own", sandbox=False)}
        assert ana.history(by_holder["ana"], sandbox=False).trend.points[-1].tokens
        with pytest.raises(errors.AccessDeniedError):
            ana.history(by_holder["ben"], sandbox=False)
