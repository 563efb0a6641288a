import os
import pty
from decimal import Decimal

import pytest

from atlas_core import Settings
from atlas_core.providers.scripted import Fail
from atlas_core.services.base import local_admin
from atlas_core.services.doctor import DoctorService
from atlas_core.testing import Fake
from tests.providers.wires import chat, document
from tests.support.app import run_atlas, save_settings
from tests.support.provider import PROTOCOLS, able_model, chain_settings

PRICED = {"input_price": 1.0, "output_price": 2.0, "context_window": 100_000}


@pytest.fixture
def examine():
    """The plan, the reports and the fake, for one script and one provider."""
    with Fake() as fake:

        async def examine(step, *targets, name="p", **table):
            fake.script(step)
            table = {"base_url": "http://p.invalid/v1", "models": {"model": PRICED}} | table
            engine = fake.async_atlas(Settings.from_dict({"providers": {name: table}})).engine
            doctor = DoctorService(engine, local_admin("ana"))
            plan = doctor.plan(targets)
            assert fake.requests == []
            return plan, await doctor.run(plan), fake

        yield examine


def outcomes(report):
    return {finding.check: finding.outcome for finding in report.findings}


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_able_model_passes_within_the_cost_that_was_announced(examine, protocol):
    plan, (report,), fake = await examine(able_model, protocol=protocol)

    assert outcomes(report) == dict.fromkeys(["text", "stream", "tools", "JSON", "image"], "ok")
    assert (report.advice, len(fake.requests)) == ([], plan.models[0].requests)
    assert 0 < report.cost <= plan.most_cost < Decimal("0.05")
    assert all(request.max_output_tokens == 1024 for request in fake.requests)


async def test_a_model_that_only_chats_is_weak_and_still_gets_a_tools_result(examine):
    _, (report,), fake = await examine("Hello.")

    assert list(outcomes(report).values()) == ["ok", "ok", "warning", "warning", "warning"]
    assert not report.failed
    fake.assert_tool_result("4711")


@pytest.mark.parametrize(
    ("step", "table", "advice"),
    [
        (Fail("auth"), {"api_key_env": "LAB_KEY"}, "the variable LAB_KEY"),
        (Fail("auth"), {"preset": "vertex"}, "gcloud auth"),
        (Fail("permission"), {"name": "bedrock", "aws_profile": "a"}, "bedrock:InvokeModel"),
        (Fail("connection"), {}, "http://p.invalid/v1 can be reached"),
        (Fail("model_not_found"), {"models": {"modle": {}}}, "The provider lists model"),
        (Fail("quota"), {}, "Add credit"),
    ],
)
async def test_a_first_failure_ends_the_checks_and_says_what_to_change(
    examine, step, table, advice
):
    _, (report,), fake = await examine(step, **table)

    assert list(outcomes(report).values()) == ["failed", *["skipped"] * 4]
    assert advice in report.advice[0]
    assert len(fake.requests) == 1


async def test_each_thing_that_a_server_refuses_gets_its_own_advice(examine):
    def picky(got):
        if "temperature" in got.json:
            return document({"error": {"message": "Unsupported parameter: 'temperature'."}}, 400)
        if got.tools or got.messages[-1].images:
            return Fail("invalid_request")
        return document(chat("1 2 3")) if got.stream else able_model(got)

    _, (report,), _ = await examine(picky, models={"model": {}})

    assert list(outcomes(report).values()) == ["ok", "warning", "failed", "ok", "warning"]
    for advice in (
        "estimates",
        "Turn tool calls on",
        "images = false",
        "no price",
        "context_window",
    ):
        assert advice in " ".join(report.advice)
    assert 'refuses = ["temperature"]' in report.advice[-1]


async def test_a_model_is_tried_for_what_it_is(examine):
    models = {"vectors": {"base_model": "openai/text-embedding-3-small"}, "gpt-image-2": {}}
    models["model"] = {"profile": {"images": False}}
    plan, reports, fake = await examine(able_model, models=models)

    assert [outcomes(each) for each in reports[:2]] == [{"embedding": "ok"}, {"media": "skipped"}]
    assert outcomes(reports[2])["image"] == "skipped"
    assert {request.operation for request in fake.requests} == {"embedding", "text"}
    assert "apart from p/model (no price is set)" in plan.summary


def test_the_command_says_the_cost_first_and_fails_if_a_model_does(serve_provider):
    good, bad = serve_provider(able_model), serve_provider(Fail("auth", message="No\x1b[2J entry."))
    save_settings(chain_settings(good, bad, model=PRICED))

    planned = run_atlas("doctor", "--dry-run")
    assert (good.count, bad.count, planned.returncode) == (0, 0, 0)
    done = run_atlas("doctor", input="")

    assert done.stdout.splitlines()[0] == planned.stdout.splitlines()[0]
    assert done.stdout.startswith("It sends 12 small requests to 2 models, and costs at most $0.04")
    assert "failed   text      auth 401: No[2J entry." in done.stdout
    assert "1 of 2 models passed" in done.stdout
    assert (good.count, bad.count, done.returncode) == (6, 1, 1)


def test_at_a_terminal_it_asks_before_it_spends(serve_provider):
    server = serve_provider(able_model)
    save_settings(chain_settings(server, model=PRICED))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    done = run_atlas("doctor", "a", stdin=terminal)
    for each in (keyboard, terminal):
        os.close(each)

    assert "Go on?" in done.stdout
    assert (server.count, done.returncode) == (0, 1)


def test_it_examines_a_real_server(llama):
    # Sampled, this small model sometimes writes a JSON string up to its output limit.
    model = {"max_output_tokens": 32, "params": {"temperature": 0}}
    providers = {"lab": llama.table() | {"models": {"smol": model}}}
    save_settings(Settings.from_dict({"providers": providers}))

    done = run_atlas("doctor")

    assert "costs nothing" in done.stdout
    for line in ("ok       text", "ok       stream", "ok       JSON", "warning  image"):
        assert line in done.stdout
    assert done.returncode == 0, done.stdout
