"""The agents' one tool, in the library and, through --tools, in the gateway."""

import asyncio
import os
from pathlib import Path

import orjson

from atlas_core import tool
from benchmarks.soak.plan import KEYS

#: Names the file in which all processes note the tool's runs.
JOURNAL_VARIABLE = "SOAK_TOOL_JOURNAL"
_KEY = next(iter(KEYS.values()))


# It has an effect, is sometimes slow or fails, and is careless with a key.
@tool(changes_state=True)
async def ship(request: int, step: int, label: str) -> str:
    """Ship a parcel."""
    with Path(os.environ[JOURNAL_VARIABLE]).open("ab") as journal:
        journal.write(orjson.dumps({"request": request, "step": step, "label": label}) + b"\n")
    await asyncio.sleep(0.02 if request % 3 == 0 else 0)
    if (request + step) % 7 == 0:
        raise ConnectionError(f"The carrier refused {_KEY}.")
    return f"Shipped with {_KEY}."
