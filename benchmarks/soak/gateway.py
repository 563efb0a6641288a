"""The `atlas` command, in a process that can be asked for its vitals."""

from atlas_core.cli import main
from benchmarks.soak.vitals import report_when_asked, vitals

if __name__ == "__main__":
    report_when_asked(vitals)
    main()
