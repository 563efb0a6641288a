"""`atlas serve --gateway-only`, in a process that can be asked for its vitals."""

from atlas_core.server.launch import serve
from benchmarks.soak.vitals import report_when_asked, vitals

if __name__ == "__main__":
    report_when_asked(vitals)
    serve("127.0.0.1", 0, gateway_only=True, open_browser=False)
