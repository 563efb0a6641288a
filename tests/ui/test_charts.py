import subprocess
import sys

DRAW_DURING_AN_IMPORT = """
import sys, threading, time
import plotly.graph_objects, streamlit
import atlas_core.ui.theme

class SlowPandas:
    def find_spec(self, name, *_):
        if name == "pandas.core":
            begun.set()
            time.sleep(1)

begun = threading.Event()
sys.meta_path.insert(0, SlowPandas())
threading.Thread(target=__import__, args=["pandas"]).start()
assert begun.wait(100)

from atlas_core.ui import charts
charts.figure().add_bar(x=[1], y=[2]).to_json()
"""


def test_a_chart_is_drawn_while_another_session_imports_pandas():
    command = [sys.executable, "-c", DRAW_DURING_AN_IMPORT]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
