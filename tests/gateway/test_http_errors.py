import logging
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from fastapi import FastAPI
from starlette.applications import Starlette

from atlas_core import errors
from atlas_core.gateway import http_error, install_error_handler

PRIVATE = "org-acme at 10.0.0.7"


def failed(kind, **fields):
    error = errors.ATTEMPT_ERRORS.get(kind, errors.CircuitOpenError)
    return error(PRIVATE, provider="acme", model="large", status_code=499, **fields)


def all_failed(*causes):
    return errors.AllModelsFailedError(causes, "default")


def limited(seconds):
    return failed("rate_limit", retry_after=seconds)


@pytest.mark.parametrize(
    ("error", "status", "wait"),
    [
        (limited(1.2), 429, 2),
        (limited(None), 429, 1),
        (all_failed(limited(30), limited(7)), 429, 7),
        (all_failed(limited(30), errors.UnsupportedFeatureError("No seed.")), 429, 30),
        (all_failed(limited(30), failed("server")), 503, 30),
        (all_failed(failed("overloaded"), failed("overloaded")), 503, None),
        (all_failed(failed("auth"), failed("timeout")), 503, None),
        (all_failed(failed("model_not_found"), failed("model_not_found")), 503, None),
        (all_failed(failed("auth"), failed("circuit_open", code="permission")), 502, None),
        (failed("circuit_open", code="server", retry_after=5), 503, 5),
        (failed("circuit_open", code="auth", retry_after=5), 502, None),
        (failed("overloaded"), 503, None),
        (failed("quota"), 503, None),
        (failed("auth"), 502, None),
        (failed("invalid_request"), 400, None),
        (failed("context_overflow"), 400, None),
        (failed("content_filter"), 400, None),
        (failed("model_not_found"), 404, None),
        (errors.InvalidRequestError("user is too long."), 400, None),
        (errors.UnsupportedFeatureError("No seed."), 400, None),
        (errors.ChainNotFoundError("typo", [PRIVATE]), 404, None),
        (errors.BudgetExceededError("Spent.", budget="run"), 429, None),
        (errors.StorageError(PRIVATE), 503, None),
        (errors.SettingsError(PRIVATE), 500, None),
        (errors.OutputValidationError(PRIVATE), 502, None),
        (errors.AtlasError(PRIVATE), 500, None),
    ],
)
def test_each_error_has_its_status_and_wait_and_reveals_nothing(error, status, wait):
    answer = http_error(error)

    assert (answer.status, answer.retry_after) == (status, wait)
    assert "acme" not in f"{answer.body} {answer.headers}"


@pytest.mark.parametrize("error", [failed("auth"), all_failed(failed("server"), failed("auth"))])
def test_a_rejected_key_is_logged_as_critical(error, caplog):
    http_error(error)

    [record] = caplog.records
    assert record.levelno == logging.CRITICAL
    assert "acme/large" in record.getMessage()


def test_a_rejected_key_is_named_a_configuration_error():
    detail = http_error(failed("auth")).body["error"]

    assert detail["code"] == "configuration_error"
    assert "configuration error" in detail["message"]


@pytest.mark.parametrize("framework", [Starlette, FastAPI])
async def test_one_call_installs_the_handler(framework):
    async def spent(request):
        resets_at = datetime.now(UTC) + timedelta(hours=1)
        raise errors.BudgetExceededError("It is spent.", budget="daily", resets_at=resets_at)

    app = framework()
    app.router.add_route("/", spent)
    install_error_handler(app)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        response = await http.get("http://app/")

    assert (response.status_code, response.json()["error"]["message"]) == (429, "It is spent.")
    assert 3000 < int(response.headers["retry-after"]) <= 3600
