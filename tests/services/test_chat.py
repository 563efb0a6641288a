"""Chat runs, which belong to the server and not to a page."""

import asyncio
import threading

import pytest

from atlas_core import errors, events
from atlas_core.access import Role, Viewer
from atlas_core.access.identity import Identity
from atlas_core.agents.tools import tool
from atlas_core.common import limits
from atlas_core.messages import Image
from atlas_core.providers.scripted import Call, Fail, Hang, Say
from atlas_core.services.chat import ChatRuns, ChatService, service, supervisor
from atlas_core.services.chat.documents import read_document
from atlas_core.services.chat.live import LiveRun
from atlas_core.services.chat.turns import Thoughts
from atlas_core.store import conversations
from tests.support.documents import pdf
from tests.support.runs import said, until

ANA = Viewer("ana", Role.ADMIN, identity=Identity("ana"))
BEN = Viewer("ben", Role.ADMIN, identity=Identity("ben"))
ANA_DEMOTED = Viewer("ana", Role.USER, identity=Identity("ana"))


class Chat(ChatService):
    """A viewer's chat, with its server's runs at hand."""

    def __init__(self, engine, runs, viewer=ANA):
        super().__init__(engine, lambda: viewer, runs)
        self.runs = runs

    def of(self, viewer):
        return Chat(self._engine, self.runs, viewer)


@pytest.fixture
async def chat_on(rig):
    chats = []

    def make(*servers, **options):
        atlas = rig(*servers, **options)
        chats.append(Chat(atlas.engine, ChatRuns(atlas.engine)))
        chats[-1].heard = atlas.heard
        return chats[-1]

    yield make
    for chat in chats:
        await chat.runs.aclose(grace=0)


def view(chat, turns=10):
    return chat.view("c", turns)


async def ended(chat):
    await until(lambda: not view(chat).running and not chat.load())
    return view(chat).turns[-1]


async def ticket(chat):
    return (await until(lambda: view(chat).conversation.approval)).ticket


def pay_tool(paid):
    @tool(approval=True)
    def pay(amount: int) -> str:
        """Pay."""
        paid.append(amount)
        return "Paid"

    return pay


async def test_send_returns_with_the_question_stored_and_the_answer_under_way(
    serve_provider, chat_on
):
    release = threading.Event()
    chat = chat_on(serve_provider(Say(["Good ", release, "day"])))
    await chat.send("c", "helper", "  Hello\nthere " + "x" * 200)
    assert view(chat).running
    assert view(chat).conversation.title == "Hello there " + "x" * 67 + "…"
    await until(lambda: view(chat).live.draft == "Good ")
    with pytest.raises(errors.ConversationBusyError):
        await chat.send("c", "helper", "Hurry")
    release.set()
    turn = await ended(chat)
    assert (turn.answer, turn.ending.model, len(view(chat).turns)) == ("Good day", "a/model", 1)


@pytest.mark.parametrize(
    ("first", "why"),
    [(Fail("overloaded"), "is busy"), (Say("The total is 4", then="cut"), "stopped in mid-answer")],
)
async def test_the_user_sees_why_they_wait(serve_provider, chat_on, first, why):
    b = serve_provider(Hang())
    chat = chat_on(serve_provider(first), b)
    await chat.send("c", "helper", "Hello")
    await until(lambda: b.count)
    live = view(chat).live
    assert (live.draft, live.status) == ("", f"a/model {why}, trying the next model")


async def test_a_silent_model_is_replaced(serve_provider, chat_on):
    a = serve_provider(Say("One two three four five", then="hang"))
    chat = chat_on(a, serve_provider("Whole"), timeouts={"idle": 0.5})
    await chat.send("c", "helper", "Hello")
    turn = await ended(chat)
    assert (turn.answer, [t.kind for t in turn.ending.tries]) == ("Whole", ["timeout", "ok"])


@pytest.mark.parametrize("text", [" ", "x" * (limits.PROMPT_CHARACTERS + 1)], ids=["empty", "huge"])
async def test_a_refused_message_starts_no_conversation(serve_provider, chat_on, text):
    chat = chat_on(serve_provider("Hi"))
    with pytest.raises(errors.InvalidRequestError):
        await chat.send("c", "helper", text)
    assert view(chat) is None


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_stop_closes_the_connection_and_try_again_answers(serve_provider, chat_on, elsewhere):
    a = serve_provider(Say("Half", then="hang"), "Whole")
    chat = chat_on(a)
    await chat.send("c", "helper", "Hello")
    await until(lambda: view(chat).live.draft)
    await (chat_on(a) if elsewhere else chat).stop("c")
    turn = await ended(chat)
    assert (turn.answer, turn.ending.kind, turn.ending.detail) == (None, "cancelled", "Half")
    await until(lambda: a.disconnects)
    await chat.resume("c", "helper")
    assert (await ended(chat)).answer == "Whole"
    assert said(a.requests[1]) == [("user", "Hello")]


@pytest.mark.parametrize("approved", [True, False])
async def test_any_replica_can_answer_an_approval_once(serve_provider, chat_on, location, approved):
    a, paid = serve_provider(Call("pay", {"amount": 5}), "Done"), []
    chat, other = chat_on(a, tools=[pay_tool(paid)]), chat_on(a)
    await chat.send("c", "helper", "Pay")
    waiting = await ticket(other)
    assert view(other).conversation.approval.arguments == {"amount": 5}
    await other.decide("c", waiting, approved=approved)
    await chat.decide("c", waiting, approved=not approved)
    await ended(chat)
    assert paid == ([5] if approved else [])


async def test_a_late_click_does_not_approve_the_next_call(serve_provider, chat_on):
    calls, paid = [Call("pay", {"amount": 5}), Call("pay", {"amount": 5000})], []
    chat = chat_on(serve_provider(Say(calls=calls), "Done"), tools=[pay_tool(paid)])
    await chat.send("c", "helper", "Pay")
    first = await ticket(chat)
    await chat.decide("c", first, approved=True)
    await until(lambda: paid)
    second = await ticket(chat)
    await chat.decide("c", first, approved=True)
    await chat.decide("c", second, approved=False)
    await ended(chat)
    assert paid == [5]


async def test_an_approval_that_nobody_answers_is_denied(serve_provider, chat_on, monkeypatch):
    monkeypatch.setattr(supervisor, "APPROVAL_SECONDS", 0.01)
    chat = chat_on(serve_provider(Call("pay", {"amount": 5}), "Done"), tools=[pay_tool([])])
    await chat.send("c", "helper", "Pay")
    assert (await ended(chat)).work[-1].result.outcome == "denied"


async def test_nobody_else_can_see_or_touch_a_conversation(serve_provider, chat_on):
    a, paid = serve_provider(Call("pay", {"amount": 5}), "Yours"), []
    chat = chat_on(a, tools=[pay_tool(paid)])
    await chat.send("c", "helper", "Pay")
    waiting = await ticket(chat)
    before = view(chat).conversation
    assert (chat.of(BEN).view("c", 10), chat.of(BEN).recent(10)) == (None, [])
    await chat.of(BEN).decide("c", waiting, approved=True)
    await chat.of(BEN).stop("c")
    chat.of(BEN).rename("c", "Mine")
    await chat.of(BEN).delete("c")
    with pytest.raises(errors.InvalidRequestError):
        await chat.of(BEN).resume("c", "helper")
    await chat.of(BEN).send("c", "helper", "Hello")
    await until(lambda: a.count == 2)
    assert said(a.requests[1]) == [("user", "Hello")]
    after = view(chat).conversation
    assert (after.title, after.length, after.signal, paid) == ("Pay", before.length, None, [])
    assert view(chat).running


async def test_the_role_is_checked_when_code_is_approved(serve_provider, chat_on):
    a = serve_provider(Call("run_tests", {"timeout": 5}), "Done")
    chat = chat_on(a, agent={"tools": ["run_tests"]})
    await chat.send("c", "helper", "Test")
    waiting = await ticket(chat)
    with pytest.raises(errors.AccessDeniedError):
        await chat.of(ANA_DEMOTED).decide("c", waiting, approved=True)
    await chat.of(ANA_DEMOTED).decide("c", waiting, approved=False)
    await ended(chat)
    assert not chat.heard(events.ToolStarted)


async def test_a_user_cannot_read_the_log_through_an_agent(serve_provider, chat_on):
    a = serve_provider(Call("error_summary", {}), "Done")
    chat = chat_on(a, agent={"tools": ["error_summary", "current_time"]})
    await chat.of(ANA_DEMOTED).send("c", "helper", "Why?")
    assert (await ended(chat)).work[-1].result.outcome == "invalid"
    assert list(a.requests[0].tools) == ["current_time"]


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_deleting_ends_the_run_for_good(serve_provider, chat_on, elsewhere):
    a = serve_provider(Hang())
    chat = chat_on(a)
    await chat.send("c", "helper", "Hello")
    await until(lambda: a.count)
    await (chat_on(a) if elsewhere else chat).delete("c")
    await until(lambda: a.disconnects and not chat.load())
    assert view(chat) is None


async def test_shutdown_lets_an_answer_finish_and_takes_no_new_one(serve_provider, chat_on):
    release = threading.Event()
    chat = chat_on(serve_provider(Say("Whole", delay=release)))
    await chat.send("c", "helper", "Hello")
    closing = asyncio.create_task(chat.runs.aclose(grace=120))
    await asyncio.sleep(0)
    with pytest.raises(errors.AtlasError, match="shutting down"):
        await chat.send("d", "helper", "Hello")
    release.set()
    await closing
    assert view(chat).turns[-1].answer == "Whole"


async def test_after_the_grace_an_answer_shows_as_interrupted(serve_provider, chat_on):
    chat = chat_on(serve_provider(Say("Half", then="hang")))
    await chat.send("c", "helper", "Hello")
    await until(lambda: view(chat).live.draft)
    await chat.runs.aclose(grace=0)
    assert view(chat).turns[-1].ending.kind == "interrupted"


async def test_a_dead_servers_run_shows_as_interrupted_and_its_waiting_call_as_not_run(
    serve_provider, chat_on, monkeypatch
):
    monkeypatch.setattr(conversations, "LEASE", 0)
    a, paid = serve_provider(Call("pay", {"amount": 5}), "Shall I?"), []
    silent, other = chat_on(a, tools=[pay_tool(paid)]), chat_on(a)
    await silent.send("c", "helper", "Pay")
    await ticket(other)
    assert (view(other).running, view(other).turns[-1].ending.kind) == (False, "interrupted")
    await other.resume("c", "helper")
    assert (await ended(other)).answer == "Shall I?"
    assert ("Not run" in said(a.requests[1])[-1][1], paid) == (True, [])


async def test_a_view_holds_the_latest_whole_turns(serve_provider, chat_on):
    def reply(request):
        sums = [Call("calculator", {"expression": f"{n} + 1"}) for n in range(9)]
        return "Done" if said(request)[-1][0] == "tool" else Say(calls=sums)

    chat = chat_on(serve_provider(reply), agent={"tools": ["calculator"]})
    for number in range(4):
        await chat.send("c", "helper", str(number))
        await ended(chat)
    assert [turn.asked[0].text for turn in view(chat, 2).turns] == ["2", "3"]
    assert (view(chat, 2).has_earlier, view(chat, 4).has_earlier) == (True, False)


def test_the_status_names_a_stall_and_blames_no_attempt_that_lost_to_a_hedge():
    live, about = LiveRun(), {"time": 0, "model": "a/model", "duration": 10}
    live.on_event(events.Attempt(kind="superseded", **about))
    assert live.status == "Waiting for the model"
    live.on_event(events.Attempt(kind="timeout", code="stalled", **about))
    assert live.status == "a/model is not answering, trying the next model"


async def ask(chat, text, *files, name="c", **options):
    await chat.send(name, "helper", text, files, **options)
    await until(lambda: not chat.load())
    return chat.view(name, 1).turns[-1]


@pytest.mark.parametrize("failure", [Fail("server"), Fail("content_filter"), Hang()])
@pytest.mark.parametrize("then_answered", [False, True])
async def test_an_answer_stands_until_try_again_has_another(
    serve_provider, chat_on, failure, then_answered
):
    a = serve_provider("First", failure, "Second")
    chat = chat_on(a)
    await ask(chat, "Hello")
    await chat.resume("c", "helper")
    await until(lambda: a.count == 2)
    if isinstance(failure, Hang):
        await chat.stop("c")
    assert (await ended(chat)).answer is None
    if then_answered:
        await chat.resume("c", "helper")
        await ended(chat)
    await ask(chat, "More")
    standing = "Second" if then_answered else "First"
    assert said(a.requests[-1]) == [("user", "Hello"), ("assistant", standing), ("user", "More")]
    assert view(chat).turns[0].withdrawn == then_answered
    assert ("First" in chat.export("c")) != then_answered


async def test_try_again_replaces_nothing_that_its_tab_has_not_shown(serve_provider, chat_on):
    a = serve_provider("First", "Second")
    chat = chat_on(a)
    await ask(chat, "Hello")
    shown = view(chat).conversation.length
    await ask(chat, "More")
    with pytest.raises(errors.ConversationBusyError, match="another tab"):
        await chat.resume("c", "helper", shown=shown)
    assert a.count == 2


async def test_an_earlier_image_that_is_refused_is_left_out_and_a_new_one_is_not(
    serve_provider, chat_on
):
    def blind(got):
        return Fail("invalid_request") if any(m.images for m in got.messages) else Say("Fine")

    a, image = serve_provider("A cat", blind), Image(b"picture", "image/png")
    chat = chat_on(a)
    await ask(chat, "What is this?", image)
    turn = await ask(chat, "Thanks")
    assert (turn.answer, [note.kind for note in turn.work]) == ("Fine", ["left_out"])
    assert "image/png is left out" in said(a.requests[-1])[0][1]
    assert (await ask(chat, "And this?", image)).ending.kind == "invalid_request"


async def test_a_model_that_refuses_a_pdf_gets_its_text(serve_provider, chat_on):
    a = serve_provider(Fail("invalid_request"), "Read.", protocol="anthropic")
    document = read_document("report.pdf", pdf("Sales doubled"))
    assert (await ask(chat_on(a, retry={}), "Sum up", document)).answer == "Read."
    assert a.requests[0].messages[-1].documents[0].data == document.data
    assert "Sales doubled" in str(a.requests[1].json)


async def test_reasoning_shows_while_it_comes_and_is_kept(serve_provider, chat_on):
    release = threading.Event()
    chat = chat_on(serve_provider(Say(["<think>\nTwo and two.</think>", release, "Four"])))
    await chat.send("c", "helper", "2 + 2?")
    await until(lambda: view(chat).live.reasoning == "Two and two.")
    release.set()
    turn = await ended(chat)
    assert (turn.work, turn.answer) == ([Thoughts("Two and two.")], "Four")


async def test_an_edit_goes_on_in_a_copy_and_keeps_the_questions_files(serve_provider, chat_on):
    a = serve_provider("One", "Two", "Three", "Other")
    chat = chat_on(a)
    await ask(chat, "First")
    second = await ask(chat, "Second", Image(b"picture", "image/png"))
    await ask(chat, "Third")
    copy = await chat.edit("c", second, "helper", "Instead")
    await until(lambda: not chat.load())
    assert [text for _, text in said(a.requests[-1])] == ["First", "One", "Instead"]
    assert a.requests[-1].messages[-1].images
    turns = chat.view(copy, 9).turns
    assert [(turn.answer, turn.edited_from) for turn in turns] == [("One", None), ("Other", "c")]
    assert [turn.answer for turn in view(chat).turns] == ["One", "Two", "Three"]
    with pytest.raises(errors.NotFoundError):
        await chat.edit("c", second, "nobody", "Instead")
    assert len(chat.recent(9)) == 2


async def test_a_conversation_can_have_another_listed_model_and_no_unlisted_one(
    serve_provider, chat_on
):
    chat = chat_on(serve_provider("From a"), serve_provider("From b"))
    turn = await ask(chat, "Hello", chain="b/model")
    assert (turn.answer, turn.ending.agent, turn.ending.chain) == ("From b", "helper", "b/model")
    with pytest.raises(errors.InvalidRequestError):
        await chat.send("c", "helper", "Hello", chain="b/dearest")


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("ÜBER", ["x"]),
        ("東京", ["y"]),
        ('50% "off"', ["y"]),
        ("noted", ["y", "x"]),
        ("role", []),
        ("%_", []),
    ],
)
async def test_search_finds_what_was_said_in_the_viewers_own_conversations(
    serve_provider, chat_on, words, found
):
    chat = chat_on(serve_provider("Noted."))
    for name, text in (("x", "Etwas über Köln"), ("y", '東京 is 50% "off"')):
        await ask(chat, "Hello", name=name)
        await ask(chat, text, name=name)
    assert [each.name for each in chat.recent(9, words)] == found
    assert chat.of(BEN).recent(9, words) == []


async def test_a_draw_reads_no_document_and_an_edit_still_sends_it_whole(
    serve_provider, chat_on, monkeypatch
):
    a = serve_provider("Read.")
    chat = chat_on(a)
    notes = read_document("notes.txt", b"A long line.\n" * 1000)
    await ask(chat, "Sum up", notes, read_document("report.pdf", pdf("Sales doubled")))
    masked = []
    with monkeypatch.context() as patch:
        patch.setattr(service, "mask", lambda text, secrets: masked.append(text) or text)
        (turn,) = view(chat).turns
    assert [each.name for each in turn.asked[0].documents] == ["notes.txt", "report.pdf"]
    assert "Sum up" in masked
    assert not any("A long line" in text or "Sales" in text for text in masked)

    await chat.edit("c", turn, "helper", "Translate")
    await until(lambda: not chat.load())
    assert str(a.requests[-1].json) == str(a.requests[0].json).replace("Sum up", "Translate")
