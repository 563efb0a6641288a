import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from atlas_core import errors, tool
from atlas_core.messages import Usage
from atlas_core.providers.scripted import Call, Fail, Say
from tests.support.provider import chain_settings


@pytest.fixture
def export(monkeypatch):
    """Sets a provider, which OpenTelemetry itself allows only once in a process."""

    def export():
        exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
        return exporter

    return export


def tree(spans, parent=None):
    children = [s for s in spans if (s.parent and s.parent.span_id) == parent]
    children.sort(key=lambda span: span.start_time)
    return [(span.name, tree(spans, span.context.span_id)) for span in children]


def test_a_run_s_spans_nest_under_the_caller_s_and_hold_no_text(start, serve_provider, export):
    @tool
    def look_up(order: str) -> str:
        """Look an order up."""
        with trace.get_tracer("shop").start_as_current_span("query"):
            raise KeyError("PRIVATE failure")

    a = serve_provider(Fail("overloaded", message="PRIVATE echo"))
    answer = Say("PRIVATE answer", usage=Usage(12, 3))
    b = serve_provider(Call("look_up", {"order": "PRIVATE order"}), answer, models=("backup",))
    atlas = start(chain_settings(a, b, providers={"b": b.table() | {"preset": "llamacpp"}}))
    exporter = export()
    with trace.get_tracer("shop").start_as_current_span("checkout"):
        run = atlas.agent("assistant").run("PRIVATE prompt", tools=[look_up], user="PRIVATE user")

    spans = exporter.get_finished_spans()
    call = ("call default", [("chat model", []), ("chat backup", [])])
    steps = [call, ("execute_tool look_up", [("query", [])]), call]
    assert tree(spans) == [("checkout", [("invoke_agent assistant", steps)])]
    own = [span for span in spans if span.instrumentation_scope.name == "atlas"]
    assert "PRIVATE" not in "".join(span.to_json() for span in own)
    assert {span.attributes["atlas.request_id"] for span in own} == {run.request_id}
    last = {span.name: span for span in own}
    assert last["chat model"].attributes["error.type"] == "overloaded"
    assert not last["chat model"].status.is_ok
    assert last["execute_tool look_up"].attributes["error.type"] == "KeyError"
    assert last["chat backup"].kind == trace.SpanKind.CLIENT
    assert {k: v for k, v in last["chat backup"].attributes.items() if "gen_ai" in k and v} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "llamacpp",
        "gen_ai.request.model": "backup",
        "gen_ai.usage.input_tokens": 12,
        "gen_ai.usage.output_tokens": 3,
    }


def test_streams_embeddings_and_failures_have_spans_from_when_a_provider_is_set(
    start, serve_provider, export
):
    a = serve_provider("Hi")
    atlas = start(chain_settings(a))
    atlas.send()
    exporter = export()
    with trace.get_tracer("shop").start_as_current_span("checkout"):
        with atlas.stream("default", "Hello") as stream:
            list(stream)
        atlas.embed("a/model", ["Hello"])
    calls = [("call default", [("chat model", [])]), ("call a/model", [("embeddings model", [])])]
    assert tree(exporter.get_finished_spans()) == [("checkout", calls)]

    a.script(Fail("auth"))
    with pytest.raises(errors.AuthenticationError) as caught:
        atlas.text("default", "Hello")
    failed = exporter.get_finished_spans()[-1].attributes
    assert (failed["error.type"], failed["atlas.request_id"]) == ("auth", caught.value.request_id)


def test_with_no_exporter_nothing_of_monitoring_s_libraries_is_imported():
    script = (
        "import sys, atlas_core\n"
        "with atlas_core.Atlas() as atlas: atlas.text('default', 'Hello')\n"
        "print([m for m in ('opentelemetry', 'prometheus_client', 'apprise') if m in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
