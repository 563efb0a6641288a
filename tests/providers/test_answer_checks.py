"""Repetition, <think> tags, empty last turns and cut prompts, on every protocol."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core import Atlas, Message, Settings, ToolCall, Usage, errors, events
from atlas_core.messages import Request
from atlas_core.providers.answer_checks.repetition import RepetitionWatch
from atlas_core.providers.answer_checks.think_tags import ThinkTagSplitter
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.scripted import Say
from tests.support.provider import PROTOCOLS, chain_settings

pytestmark = pytest.mark.usefixtures("home")
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
both_ways = pytest.mark.parametrize("streamed", [False, True])
ROOT = Path(__file__).parents[2]


def ask(atlas, streamed, prompt="Hi", **options):
    """The reply, whose text must be what a stream showed in the end."""
    if not streamed:
        return atlas.text("default", prompt, **options)
    shown = ""
    with atlas.stream("default", prompt, restartable=True, **options) as stream:
        for piece in stream:
            shown = "" if isinstance(piece, events.Restart) else shown + piece
    assert shown == stream.reply.text
    return stream.reply


def stopped_at(text, prompt="Hi"):
    """After how many characters a stream of this text is stopped; None if it is not."""
    watch, at = RepetitionWatch(Request((Message("user", prompt),))), 0
    try:
        for at in range(0, len(text), 5):
            watch.add(text[at : at + 5])
        watch.check_whole(text, truncated=False)
    except Fault:
        return at
    return None


@pytest.mark.parametrize(
    "unit",
    [
        "the ",
        "a ",
        "的",
        "Wait, let me check again.\n",
        "".join(f"Step {number} needs another look. " for number in range(30)),
    ],
)
def test_repetition_is_stopped_within_a_few_hundred_repeats(unit):
    assert stopped_at("A fair start. " + unit * 16_000) / len(unit) < 750


@pytest.mark.parametrize("unit", ["!", "\n", "0, "])
def test_even_signs_and_numbers_cannot_go_on_for_ever(unit):
    assert stopped_at(unit * 50_000) < 34_000


@pytest.mark.parametrize(
    "text",
    [
        "=" * 5_000,
        "| yes | no | open |\n" * 1_000,
        "|" + "---|" * 500,
        "<tr><td>0</td><td>&nbsp;</td></tr>" * 500,
        json.dumps([0] * 5_000),
        json.dumps([[None, True, 1.5e-07]] * 1_000),
        "0x00, " * 4_000,
        "A" * 20_000,
        "".join(f"{number}. The same item\n" for number in range(5_000)),
        "I will not talk in class.\n" * 100,
    ],
    ids=lambda text: text[:12],
)
def test_tables_rules_and_lists_pass(text):
    assert stopped_at(text) is None


@pytest.mark.parametrize("text", ["Cats" + "\n" * 300, "So it goes on. " * 50, "0," * 5_000])
def test_less_is_needed_of_an_answer_that_runs_into_the_output_limit(text):
    watch = RepetitionWatch(Request(()))
    watch.check_whole(text, truncated=False)
    with pytest.raises(Fault):
        watch.check_whole(text, truncated=True)


def test_repeats_that_the_user_asks_for_pass():
    assert stopped_at("hello " * 1_000, "Say hello 1,000 times.") is None
    assert stopped_at("hello " * 3_000, "Say hello 1,000 times.")


def test_this_project_s_source_and_docs_pass():
    folders = ("atlas_core", "tests", "docs", "pages", "data")
    kinds = (".py", ".md", ".css", ".toml", ".sql", ".json", ".svg")
    files = [f for name in folders for f in (ROOT / name).rglob("*") if f.suffix in kinds]
    assert len(files) > 300
    assert [file for file in files if stopped_at(file.read_text(encoding="utf-8"))] == []


@each_protocol
@both_ways
@pytest.mark.parametrize("field", ["text", "thinking"])
def test_a_model_that_repeats_itself_is_logged_as_a_loop_and_the_backup_answers(
    serve_provider, protocol, streamed, field
):
    a = serve_provider(Say(**{field: "again " * 2_000}, truncated=True), protocol=protocol)
    heard = []
    with Atlas(chain_settings(a, serve_provider("From B")), listeners=[heard.append]) as atlas:
        assert ask(atlas, streamed).text == "From B"
    loops = [event for event in heard if isinstance(event, events.LoopDetected)]
    assert (a.count, [(loop.model, loop.kind) for loop in loops]) == (1, [("a/model", "stopped")])


def test_a_repeating_stream_is_not_resumed_and_opens_no_breaker(serve_provider):
    a, b = serve_provider("again " * 1_000), serve_provider("From B")
    with Atlas(chain_settings(a, b)) as atlas:
        for _ in range(8):
            pieces = []
            with pytest.raises(errors.MalformedResponseError, match="kept repeating"):
                pieces.extend(atlas.stream("default", "Hi"))
            assert 0 < len(pieces) < 400
    assert (a.count, b.count) == (8, 0)


ONE_WORD = {"logit_bias": [[" information", 100]]}
ONE_PHRASE = {
    "grammar": 'root ::= " international news" root',
    "logit_bias": [[" international", 100], [" news", 100]],
}


@pytest.mark.parametrize(
    ("streamed", "forced", "limit"), [(True, ONE_WORD, None), (False, ONE_PHRASE, 80)]
)
def test_a_real_model_that_is_made_to_repeat_itself_is_stopped(llama, streamed, forced, limit):
    tables = {"providers": {"lab": llama.table()}, "chains": {"default": {"models": ["lab/smol"]}}}
    with Atlas(Settings.from_dict(tables)) as atlas, pytest.raises(errors.ProviderError) as caught:
        ask(atlas, streamed, temperature=0, extra_body=forced, max_output_tokens=limit)
    assert [attempt.code for attempt in caught.value.attempts] == ["repetition"]


THOUGHTS = [
    ("<think>They want JSON.</think>{}", "They want JSON.", "{}"),
    ("\n<think>\nIs 1 < 2?\n\nYes.\n</think>\n\nIt is.", "Is 1 < 2?\n\nYes.", "It is."),
    ("<think>\n\n</think>\n\nHi", "", "Hi"),
    ("<think> Explain. </think> Use <think>x</think>.", "Explain.", "Use <think>x</think>."),
]
TALK = [
    "Models write <think>like this</think> first.",
    "`<think>` opens the reasoning, and `</think>` closes it.",
    "<think> and </think> are the tags around reasoning.",
    "<think>...</think> is how it looks.",
    "<thinker>Rodin</thinker>",
    "  <thin",
]


@given(st.sampled_from([*THOUGHTS, *((text, "", text) for text in TALK)]), st.data())
def test_tags_are_found_however_the_text_is_cut(case, data):
    written, reasoning, text = case
    cuts = sorted(data.draw(st.sets(st.integers(0, len(written)))) | {0, len(written)})
    splitter = ThinkTagSplitter()
    found = [splitter.feed(written[start:end]) for start, end in pairwise(cuts)]
    found.append(splitter.feed("", last=True))
    assert tuple(map("".join, zip(*found, strict=True))) == (reasoning, text)
    assert written[splitter.taken :] == text


@each_protocol
@both_ways
def test_what_stands_in_think_tags_is_reasoning(serve_provider, protocol, streamed):
    cases = [*THOUGHTS, *((text, "", text) for text in (*TALK, "<think>never closed"))]
    a = serve_provider(*(Say(list(written)) for written, _, _ in cases), protocol=protocol)
    with Atlas(chain_settings(a)) as atlas:
        replies = [ask(atlas, streamed) for _ in cases]
    assert [(reply.reasoning, reply.text) for reply in replies] == [case[1:] for case in cases]
    assert a.count == len(cases)


def test_a_whole_answer_may_lack_the_opening_tag(serve_provider):
    quoted = "It ends so:\n```\n</think>\n```"
    with Atlas(chain_settings(serve_provider("They want JSON.\n</think>\n\n{}", quoted))) as atlas:
        replies = [atlas.text("default", "Hi") for _ in range(2)]
    assert [(r.reasoning, r.text) for r in replies] == [("They want JSON.", "{}"), ("", quoted)]


@both_ways
def test_reasoning_that_is_cut_off_in_its_tags_is_no_answer(serve_provider, streamed):
    a = serve_provider(Say("<think>First I need to work out", truncated=True))
    with Atlas(chain_settings(a, serve_provider("From B"))) as atlas:
        assert ask(atlas, streamed, max_output_tokens=8).text == "From B"


@each_protocol
@both_ways
def test_a_turn_may_be_empty_after_a_tool_s_result_only(serve_provider, protocol, streamed):
    a, b = serve_provider(Say(""), protocol=protocol), serve_provider("From B")
    history = [
        Message("user", "Send it."),
        Message("assistant", tool_calls=[ToolCall("call_1", "send", {})]),
        Message("tool", "Sent.", tool_call_id="call_1"),
    ]
    with Atlas(chain_settings(a, b)) as atlas:
        assert (ask(atlas, streamed, history).text, a.count, b.count) == ("", 1, 0)
        assert ask(atlas, streamed).text == "From B"


PROSE = "".join(f"The parcel number {number} left the depot on time. " for number in range(3_500))


@each_protocol
@both_ways
def test_a_prompt_that_the_server_cut_is_an_overflow(serve_provider, protocol, streamed):
    a = serve_provider(Say("A guess", usage=Usage(2_051, 3)), protocol=protocol)
    with Atlas(chain_settings(a, serve_provider("From B"))) as atlas:
        reply = ask(atlas, streamed, PROSE)
    assert (reply.text, reply.attempts[0].kind) == ("From B", "context_overflow")
    assert reply.attempts[0].usage.input_tokens == 2_051


def test_a_stream_from_a_cut_prompt_is_not_resumed(serve_provider):
    a, b = serve_provider(Say("A guess", usage=Usage(2_051, 3))), serve_provider("A guess")
    with Atlas(chain_settings(a, b)) as atlas, pytest.raises(errors.ContextOverflowError):
        list(atlas.stream("default", PROSE))
    assert b.count == 0


@each_protocol
def test_cached_tokens_padding_and_a_cut_that_was_asked_for_are_no_overflow(
    serve_provider, protocol
):
    few = Usage(2_051, 3)
    cases = [
        (PROSE, Usage(40_000, 3, cached_tokens=38_000), {}),
        (PROSE, Usage(12, 3), {}),
        (PROSE, None, {}),
        (PROSE, few, {"extra_body": {"truncation": "auto"}}),
        (("word" + " " * 70 + "-" * 80) * 1_000, few, {}),
    ]
    a = serve_provider(*(Say("Fine", usage=usage) for _, usage, _ in cases), protocol=protocol)
    with Atlas(chain_settings(a)) as atlas:
        for prompt, _, options in cases:
            assert atlas.text("default", prompt, **options).text == "Fine"
