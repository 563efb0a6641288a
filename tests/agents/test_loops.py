from itertools import count
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.agents.loops import LoopDetector
from atlas_core.messages import Image, ToolCall


class Run:
    """Feeds a detector as the run loop does, and notes what became of each call."""

    def __init__(self, max_repeats=3):
        self.detector = LoopDetector(max_repeats)
        self.verdicts = []
        self.loops = []
        self.remarks = []

    def call(self, name, arguments=None, result="same", *, beside=False, problem=None, **traits):
        if not beside:
            self.detector.next_turn()
        call = ToolCall("id", name, arguments or {})
        loop = self.detector.check(call, problem=problem, polls=traits.get("polls", False))
        if loop:
            self.loops.append(loop)
            self.verdicts.append("stop" if loop.stop else "warn")
        elif problem:
            self.verdicts.append("invalid")
        else:
            if remark := self.detector.record(call, result, **traits):
                self.remarks.append(remark)
            self.verdicts.append("ran")
        return self.verdicts[-1]


@pytest.mark.parametrize("max_repeats", [2, 3, 5])
def test_a_repeated_call_is_refused_at_the_limit_and_ends_the_run_if_it_goes_on(max_repeats):
    run = Run(max_repeats)
    for _ in range(max_repeats + 1):
        run.call("search", {"q": "x"})
    assert run.verdicts == ["ran"] * (max_repeats - 1) + ["warn", "stop"]
    assert run.loops[0].pattern == "repeat"
    assert "repeating yourself" in run.loops[0].result
    assert "another way" in run.loops[0].result


def test_arguments_are_compared_whatever_their_order_and_spelling():
    run = Run()
    run.call("f", {"a": 1, "b": {"x": [2], "y": 3}})
    run.call("f", {"b": {"y": 3, "x": [2.0]}, "a": 1.0})
    assert run.call("f", {"b": {"x": [2], "y": 3}, "a": 1}) == "warn"
    assert run.call("f", {"a": True, "b": {"x": [2], "y": 3}}) == "ran"


@pytest.mark.parametrize("result", ["Error: offline", "a long page " * 50])
def test_a_repeat_amid_other_work_runs_and_gets_a_remark(result):
    run = Run()
    for page in range(3):
        for part in range(10):
            run.call("read", {"page": page, "part": part})
        assert not run.remarks
        run.call("search", result=result)
    assert not run.loops
    assert [remark.pattern for remark in run.remarks] == ["same_result"]


@pytest.mark.parametrize("max_repeats", [2, 3])
@pytest.mark.parametrize("missing", ["Error: not found", "No such customer", "[]"])
@pytest.mark.parametrize("misses", [2, 9])
def test_lookups_of_different_things_all_run_whatever_the_first_ones_gave(
    max_repeats, missing, misses
):
    run = Run(max_repeats)
    for number in range(misses + 3):
        run.call("customer", {"id": number}, missing if number < misses else f"Name {number}")
    assert not run.loops
    assert bool(run.remarks) == (misses >= max_repeats)


@pytest.mark.parametrize("max_repeats", [3, 5])
def test_a_constant_result_between_new_ones_is_plain_work(max_repeats):
    browsing, editing, drawing = Run(max_repeats), Run(max_repeats), Run(max_repeats)
    for number in range(10):
        browsing.call("click", result="ok")
        browsing.call("read_page", result=f"Page {number}")
        editing.call("edit", {"text": number}, "ok")
        editing.call("lint", result="No problems.")
        drawing.call("click", result="ok")
        drawing.call("screenshot", result="", attachments=(Image(b"%d" % number),))
    for run in (browsing, editing, drawing):
        assert (run.loops, run.remarks) == ([], [])


def test_paging_past_the_last_page_is_stopped():
    run = Run()
    for number in range(8):
        run.call("click_next", result="ok")
        if run.call("read_page", result=f"Page {min(number, 3)}") == "stop":
            break
    assert run.verdicts[1::2] == ["ran"] * 5 + ["warn", "stop"]


def test_a_movement_may_repeat_for_a_while():
    run = Run()
    assert [run.call("scrollDown", result="ok") for _ in range(10)] == ["ran"] * 8 + [
        "warn",
        "stop",
    ]
    assert run.remarks


@pytest.mark.parametrize(
    "error",
    [
        "Error: upstream failed (request id req_{n}x7Kq)",
        "Error 503, request {n}",
        "Error: trace 0b1c2d3e-aaaa-4bbb-8ccc-00000000000{n}",
        "[2031-01-0{n}T10:0{n}:1{n}.12{n}Z] ERROR database is locked",
        '{{"status": 500, "error": "internal", "requestId": "zq{n}w", "ts": 192837465{n}.5}}',
        "503 Service Unavailable, ray 8f3a{n}bc9d1",
        "Timed out after 30.0{n}s",
        "ConnectionError: <Pool object at 0x7f3a9c00d{n}a0>",
        "Payment failed at 14:0{n}:09",
    ],
)
def test_one_failing_call_is_stopped_though_its_error_has_a_new_id_or_time(error):
    run = Run()
    verdicts = [run.call("pay", result=error.format(n=number)) for number in range(1, 5)]
    assert verdicts == ["ran", "ran", "warn", "stop"]


@pytest.mark.parametrize("result", ["Created ticket 10000{n}", "Error: {n} tests failed"])
def test_a_result_that_may_or_may_not_be_news_gets_a_remark(result):
    run = Run()
    for number in range(5):
        run.call("act", result=result.format(n=number + 1))
    assert (run.loops, len(run.remarks)) == ([], 1)


@pytest.mark.parametrize("status", ["pending", '{"state": "IN_PROGRESS"}', "Still running"])
def test_polling_needs_no_mark(status):
    run = Run()
    for result in [status] * 6 + ["done"]:
        run.call("status", result=result)
    assert not run.loops
    assert {remark.pattern for remark in run.remarks} == {"waiting"}


def test_checks_with_a_sleep_between_them_run():
    run = Run()
    for _ in range(6):
        run.call("shell", {"command": "sleep 30"}, "")
        run.call("shell", {"command": "ls out"}, "a.txt")
    assert not run.loops


def test_only_the_last_results_count():
    run = Run()
    assert [run.call("f", result=result) for result in "ababbb"] == ["ran"] * 5 + ["warn"]


@pytest.mark.parametrize("lap", ["AB", "ABC", "ABCD"])
def test_a_short_cycle_is_refused_in_its_third_lap(lap):
    run = Run()
    for name in (lap * 3)[: 2 * len(lap) + 2]:
        run.call(name, result=name)
    assert run.verdicts == ["ran"] * 2 * len(lap) + ["warn", "stop"]
    assert run.loops[0].pattern == "cycle"
    assert len(run.loops[0].evidence) == 2 * len(lap)


def test_a_string_of_invalid_calls_is_a_loop_and_the_warning_keeps_the_valid_choices():
    run = Run()
    for number in range(4):
        run.call(f"invented_{number}", problem="The tools are: search.")
    assert run.verdicts == ["invalid", "invalid", "warn", "stop"]
    assert run.loops[0].pattern == "invalid_calls"
    assert run.loops[0].result.endswith("The tools are: search.")
    assert "invented" not in run.loops[0].message


def test_one_invalid_call_again_and_again_is_a_loop_whatever_comes_between():
    run = Run()
    for number in range(4):
        run.call("invented", problem="The tools are: read.")
        run.call("read", {"n": number})
    assert run.verdicts[::2] == ["invalid", "invalid", "warn", "stop"]


def test_slips_between_valid_calls_are_no_loop():
    run = Run()
    for number in range(10):
        run.call("read", {"n": str(number)}, problem="n should be a number")
        run.call("read", {"n": number})
    assert not run.loops


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("index offline", True),
        ("Error: offline", False),
        ('{{"error": "offline"}}', False),
        ("Error: cannot search for {q!r}", False),
        ("No results for {q}.", False),
        ("404 for https://example.com/?q={url}", True),
        ("Permission denied", False),
        ("Invalid query.", False),
    ],
)
def test_reworded_calls_that_keep_getting_one_error_run_and_are_warned(result, failed):
    run = Run()
    for words in ("black cats", "results on Cats", "felines"):
        assert not run.remarks
        run.call("search", {"q": words}, result.format(q=words, url=quote(words)), failed=failed)
    assert run.verdicts == ["ran"] * 3
    assert [remark.pattern for remark in run.remarks] == ["same_error"]


@pytest.mark.parametrize("result", ["ok", '{"error": null}', '{"error": ""}', "errors: 0"])
def test_one_success_for_different_arguments_is_no_loop(result):
    run = Run()
    for number in range(10):
        run.call("send", {"to": number}, result)
    assert (run.loops, run.remarks) == ([], [])


def test_new_arguments_after_a_repeated_error_are_another_way():
    run = Run()
    verdicts = [run.call("search", {"q": words}, "Error: no") for words in "aaabc"]
    assert verdicts == ["ran", "ran", "warn", "ran", "ran"]


def test_different_errors_are_no_loop():
    run = Run()
    for number in range(10):
        run.call("read", {"path": number}, f"Error: there is no file {number}.", failed=True)
    assert not run.loops


@pytest.mark.parametrize(
    ("causes", "remarks"),
    [(["no access"] * 3, ["same_error"]), (["no access", "a folder", "too large"], [])],
)
def test_reworded_calls_get_a_remark_only_if_they_fail_alike(causes, remarks):
    run = Run()
    for path, cause in zip(("north", "east", "south"), causes, strict=True):
        run.call("read", {"path": path}, f"Error: cannot read {path}: {cause}.", failed=True)
    assert [remark.pattern for remark in run.remarks] == remarks


def test_calls_made_side_by_side_are_no_rewordings():
    run = Run()
    for order in range(6):
        run.call("lookup", {"order": order}, "Error: not found", beside=order > 0)
    assert run.call("lookup", {"order": 7}, "shipped") == "ran"
    assert (run.loops, run.remarks) == ([], [])


def test_a_refused_call_runs_again_once_the_model_has_done_something_new():
    run = Run()
    assert [run.call("test", result="Error: no") for _ in range(3)] == ["ran", "ran", "warn"]
    run.call("edit", {"text": "fix"}, "ok")
    assert [run.call("test", result="Error: no") for _ in range(3)] == ["ran", "ran", "stop"]


def test_a_run_is_not_stopped_before_the_model_could_read_the_warning():
    run = Run()
    for number in range(5):
        run.call("search", beside=number > 0)
    assert run.verdicts == ["ran", "ran", "warn", "warn", "warn"]
    assert run.call("search") == "stop"


def test_a_new_loop_after_a_heeded_warning_gets_a_warning_of_its_own():
    run = Run()
    assert [run.call(name) for name in "aaabbb"] == ["ran", "ran", "warn"] * 2


def test_a_polling_tool_may_be_pending_for_as_long_as_it_likes():
    run = Run()
    for result in ["pending"] * 6 + ["Error: not ready"] * 6 + ["done"]:
        run.call("status", result=result, polls=True)
    assert not run.loops


def test_a_change_that_was_made_before_resets_nothing():
    run = Run()
    for _ in range(3):
        run.call("write", {"text": "x"}, changes_state=True)
        run.call("test", result="1 failed")
    assert run.verdicts == ["ran"] * 4 + ["warn", "stop"]


def test_switching_between_two_edits_is_a_loop():
    run = Run()
    for text in "ab" * 4:
        run.call("write", {"text": text}, changes_state=True)
    assert "stop" in run.verdicts


def test_a_failed_change_resets_nothing():
    run = Run()
    for number in range(3):
        run.call("write", {"n": number}, f"denied {number}", failed=True, changes_state=True)
        run.call("test", result="1 failed")
    assert run.verdicts[-1] == "warn"


def test_evidence_shows_the_calls_briefly_and_the_message_holds_none_of_it():
    run = Run()
    for _ in range(3):
        run.call("search", {"q": "private"}, "confidential " * 1000)
    (loop,) = run.loops
    assert loop.evidence[1].startswith('Call 2: search({"q": "private"}) → confidential')
    assert len(loop.evidence[1]) < 400
    assert "private" not in loop.message
    assert "confidential" not in loop.message


limits = st.integers(2, 5)
tools = st.sampled_from("abc")


@given(limits, st.lists(st.tuples(tools, st.sampled_from(["ok", "", "[]"]), st.booleans())))
def test_distinct_work_never_fires(max_repeats, calls):
    run = Run(max_repeats)
    for number, (name, result, beside) in enumerate(calls):
        run.call(name, {"n": number}, result, beside=beside)
    assert not run.loops


@given(st.integers(3, 5), st.lists(st.tuples(tools, st.integers(0, 1), st.booleans())))
def test_calls_whose_results_keep_changing_never_fire(max_repeats, calls):
    run = Run(max_repeats)
    for number, (name, argument, failed) in enumerate(calls):
        run.call(name, {"n": argument}, str(number), failed=failed)
    assert not run.loops


@given(limits, st.lists(st.sampled_from(["pending", "Error: busy", "work"])))
def test_polling_amid_distinct_work_never_fires(max_repeats, results):
    run = Run(max_repeats)
    for number, result in enumerate(results):
        if result == "work":
            run.call("read", {"n": number})
        else:
            run.call("status", result=result, polls=True)
    assert not run.loops


@given(limits, st.lists(st.lists(st.sampled_from(["test", "lint", "commit"]), unique=True)))
def test_the_same_checks_after_each_new_edit_never_fire(max_repeats, rounds):
    run, edits = Run(max_repeats), count()
    for checks in rounds:
        run.call("write", {"text": next(edits)}, "written", changes_state=True)
        for name in checks:
            result = "ok" if name == "commit" else "Error: 1 failed"
            run.call(name, result=result, changes_state=name == "commit")
    assert not run.loops


@given(limits, st.lists(tools, min_size=1, max_size=8))
def test_any_fruitless_pattern_is_warned_of_and_then_stopped(max_repeats, pattern):
    run = Run(max_repeats)
    for name in pattern * (max_repeats + 2):
        if run.call(name) == "stop":
            break
    assert run.verdicts[-1] == "stop"
    assert "warn" in run.verdicts
    # The first lap is all news.
    assert run.verdicts.count("ran") <= len(set(pattern)) * (max_repeats - 1) + len(pattern)
