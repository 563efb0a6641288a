import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / ".ci" / "provider_faults.py"


def test_the_check_of_recorded_replies_fails_on_a_misreading_and_names_it(tmp_path):
    reply = {"provider": "openai", "protocol": "openai_chat", "stream": False, "status": 429}
    cases = [
        reply | {"id": kind, "headers": {}, "body": "", "expect": {"kind": kind}}
        for kind in ("rate_limit", "quota")
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    command = [sys.executable, SCRIPT, tmp_path / "cases.jsonl"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "1 of 2 provider replies were read rightly.\n")
    assert "kind is 'rate_limit', not 'quota'" in run.stderr
