"""A tool that tells the current time."""

from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from atlas_core.agents.tools.failures import ToolError
from atlas_core.agents.tools.function import tool


@tool(parallel=True)
def current_time(timezone: str = "UTC") -> str:
    """Tell the current date and time, in a time zone such as "Asia/Tokyo"."""
    try:
        now = datetime.now(ZoneInfo(timezone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ToolError(f'{timezone!r} is no time zone. Write one like "Asia/Tokyo".') from None
    return f"{now:%A}, {now.isoformat(timespec='seconds')} ({timezone})"
