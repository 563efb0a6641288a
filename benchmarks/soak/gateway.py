"""The `atlas` command, in processes that can be asked for their vitals."""

from atlas_core.cli import main
from benchmarks.soak.vitals import report_when_asked, vitals

# Each worker imports this module too.
report_when_asked(vitals)

if __name__ == "__main__":
    main()
