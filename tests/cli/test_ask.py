import subprocess
import sys

from atlas_core.providers.scripted import Fail, Say
from tests.support.app import run_atlas, save_settings
from tests.support.provider import chain_settings


def test_the_answer_alone_goes_to_standard_output(serve_provider):
    backup = serve_provider(Say(["Paris", " it is."]))
    save_settings(chain_settings(serve_provider(Fail("overloaded")), backup))
    done = run_atlas("ask", "default", "-", input="Capital of France?")
    assert (done.returncode, done.stdout, done.stderr) == (0, "Paris it is.\n", "")
    assert backup.requests[0].prompt == "Capital of France?"


def test_a_scripted_answer_is_labelled():
    done = run_atlas("ask", "default", "Hello")
    assert done.stdout.strip()
    assert "scripted" in done.stderr


def test_control_characters_do_not_reach_the_terminal(serve_provider):
    save_settings(chain_settings(serve_provider(Say(["a\x1b", "[2Jb\x9b\x07\r\tc\né"]))))
    assert run_atlas("ask", "default", "Hi").stdout == "a[2Jb\tc\né\n"


def test_a_failure_says_what_to_do_and_what_the_provider_said(serve_provider):
    save_settings(chain_settings(serve_provider(Fail("quota", message="Out of \x1b[1mcredit"))))
    done = run_atlas("ask", "default", "Hi")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Add credit" in done.stderr
    assert "credit" in done.stderr.partition("Details: Out of")[2]
    assert "\x1b" not in done.stderr


def test_a_cut_answer_does_not_pass_as_whole(serve_provider):
    save_settings(chain_settings(serve_provider(Say("The total is 4", then="end"))))
    done = run_atlas("ask", "default", "Hi")
    assert done.returncode == 1
    assert "mid-answer" in done.stderr


def test_an_unknown_chain_is_answered_with_the_known_ones():
    done = run_atlas("ask", "defualt", "Hi")
    assert done.returncode == 1
    assert done.stderr.startswith("There is no chain named 'defualt'. Choose from: default")


def test_listing_the_commands_loads_nothing_heavy():
    heavy = "{'streamlit', 'sqlalchemy', 'httpx', 'aiohttp', 'uvicorn'}"
    code = f"import sys, atlas_core.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
