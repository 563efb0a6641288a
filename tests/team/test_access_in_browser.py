"""What only a browser shows of signing in and of the Access page."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from atlas_core.store.database import Database
from atlas_core.store.grants import Grants
from atlas_core.store.location import Location
from tests.support.browser import double_click, settle
from tests.team.servers import ADMIN, free_port, oidc_variables
from tests.team.test_browser import heading, main, sign_in


class FailingIssuer(BaseHTTPRequestHandler):
    """An OpenID provider that answers 503 for tokens, and for everything while it `is_down`."""

    def do_GET(self):
        address, own = urlsplit(self.path), f"http://localhost:{self.server.server_port}"
        if self.server.is_down:
            self.send_error(503)
        elif address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            answer = urlencode({"state": asked["state"], **self.server.answer})
            self.send_response(302)
            self.send_header("location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()
        else:
            ends = {"authorization_endpoint": f"{own}/authorize", "token_endpoint": f"{own}/token"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"issuer": own, **ends}).encode())

    def do_POST(self):
        self.send_error(503)


@pytest.fixture
def failing_issuer():
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingIssuer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def serve_with(serve_atlas):
    def serve(issuer):
        port = free_port()
        url = f"http://localhost:{port}"
        serve_atlas(None, "--port", port, env=oidc_variables(url, issuer))
        return url

    return serve


def test_a_failed_sign_in_ends_where_it_began_with_the_reason(serve_with, failing_issuer, page):
    link = serve_with(f"http://localhost:{failing_issuer.server_port}") + "/alerts?from=notice"
    refusal = {"error": "access_denied", "error_description": "Not **assigned** to <b>Atlas</b>"}
    page.goto(link)
    for failing_issuer.is_down, failing_issuer.answer, reason in (
        (True, {}, "cannot reach your identity provider"),
        (False, refusal, f"refused the sign-in. It said: {': '.join(refusal.values())}"),
        (False, {"code": "1"}, "did not confirm the sign-in"),
    ):
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text(reason)
        assert page.url == link

    page.goto(link.partition("/alerts")[0] + f"/oauth2callback?{urlencode(refusal)}")
    expect(page.get_by_role("alert")).to_contain_text("began in another browser")


def test_a_double_click_removes_one_role_and_undo_restores_it(serve_with, issuer, browser):
    url, people = serve_with(issuer), [f"{name}@example.org" for name in "abcd"]
    db = Database(Location.from_env())
    for name in people:
        Grants(db).set("person", name, "user", author=ADMIN)
    page = sign_in(browser, f"{url}/access", "admin")
    expect(heading(page, "Access")).to_be_visible()
    for name, width in zip(people, (1366, 390), strict=False):
        page.set_viewport_size({"width": width, "height": 900})
        page.reload()
        expect(main(page).get_by_role("combobox")).to_have_count(4)
        double_click(page.get_by_role("button", name=f"Remove {name}"))
        undo = page.get_by_role("button", name=f"Undo the removal of {name}")
        expect(undo).to_be_visible()
        settle(page)
        assert {grant.name for grant in Grants(db).all()} == set(people) - {name}
        undo.press("Enter")
        expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()
    db.close()
