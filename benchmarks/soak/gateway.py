"""The `atlas` command, in processes that can be asked for their vitals."""

from atlas_core.cli import main
from atlas_core.services import client_state
from benchmarks.soak.vitals import report_when_asked, vitals

# Each worker imports this module too.
report_when_asked(vitals)
# At its usual size, this cache fills all through a long run and looks like a leak.
assert client_state._CACHE_ENTRIES > 500
client_state._CACHE_ENTRIES = 500

if __name__ == "__main__":
    main()
