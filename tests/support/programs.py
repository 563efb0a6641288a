"""Programs and files that some tests need. Without one a test skips, but in CI it fails."""

import os
import shutil
from pathlib import Path

import pytest


class Programs:
    def find(self, *names, variable=None):
        """The file that `variable` names or else the first of `names` on PATH, as a string."""
        if named := os.environ.get(variable or ""):
            if not Path(named).exists():
                pytest.fail(f"{variable} names {named}, which does not exist", pytrace=False)
            return named
        for name in names:
            if found := shutil.which(name):
                return found
        ways = [f"put {name} on PATH" for name in names[:1]]
        ways += [f"set {variable}"] if variable else []
        return self.missing(" or ".join(ways))

    def missing(self, remedy):
        reason = f"To run this test, {remedy}."
        if os.environ.get("CI"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def programs():
    return Programs()
