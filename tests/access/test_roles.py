import pytest

from atlas_core.access import Role, Viewer
from atlas_core.errors import AccessDeniedError


def test_a_role_has_the_rights_of_those_below_it():
    operator = Viewer("ana", Role.OPERATOR)
    assert [operator.can(role) for role in Role] == [True, True, True, False]
    with pytest.raises(AccessDeniedError, match="admin role"):
        operator.require(Role.ADMIN)
