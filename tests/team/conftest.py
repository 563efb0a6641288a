from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from atlas_core.store.database import Database
from atlas_core.store.location import Location
from tests.support.app import ATLAS, Server, save_settings
from tests.team.servers import ADMIN, free_port, nginx, oidc_variables


@pytest.fixture
def issuer():
    """A real OpenID provider, at whose form one types a subject."""
    from oidc_provider_mock import User, run_server_in_thread

    people = {
        "admin": {"email": ADMIN.upper(), "email_verified": True},
        "operator": {"email": "operator@example.org", "email_verified": True, "groups": ["sre"]},
        "user": {"email": "user@example.com", "email_verified": True},
        "unverified": {"email": ADMIN, "email_verified": False},
    }
    users = [User(sub=subject, claims=claims) for subject, claims in people.items()]
    with run_server_in_thread(user_claims=users) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def serve_team(postgres_location, issuer, programs, tmp_path):
    """The manual's set-up: two replicas on PostgreSQL, behind nginx, with sign-in."""
    program = programs.find("nginx", "/usr/sbin/nginx", variable="ATLAS_TEST_NGINX")

    def serve(settings, env=None):
        save_settings(settings)
        port = free_port()
        url = f"https://localhost:{port}"
        variables = oidc_variables(url, issuer) | (env or {})

        def start(number):
            command = [ATLAS, "serve", "--port", 0, "--no-browser"]
            replica = Server(command, tmp_path / f"replica-{number}.log", variables, tmp_path)
            stack.callback(lambda: print(replica.output))
            stack.callback(replica.stop)
            return replica

        with ThreadPoolExecutor() as pool:
            replicas = list(pool.map(start, range(2)))
        stack.enter_context(nginx(program, tmp_path, port, replicas))
        db = Database(Location.from_env())
        stack.callback(db.close)
        return SimpleNamespace(
            url=url, replicas=replicas, db=db, certificate=tmp_path / "atlas.crt"
        )

    with ExitStack() as stack:
        yield serve
