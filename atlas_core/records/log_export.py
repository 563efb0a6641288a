"""The log as CSV or JSON Lines, a piece at a time."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal

import orjson

from atlas_core.records import spreadsheet
from atlas_core.records.log import LogRow

ExportFormat = Literal["csv", "jsonl"]
MEDIA_TYPES = {"csv": spreadsheet.MEDIA_TYPE, "jsonl": "application/x-ndjson"}

# A CSV file has these columns. The rest of a row's fields share a last one, as JSON.
_COLUMNS = (
    *("time", "type", "kind", "model", "user", "run_id", "chain", "agent", "key", "purpose"),
    *("traffic", "duration", "first_token", "input_tokens", "output_tokens", "cost"),
    *("status_code", "provider_request_id", "message"),
)
_ROWS_PER_PIECE = 500


def export(rows: Iterable[LogRow], format: ExportFormat) -> Iterator[bytes]:
    """UTF-8, in pieces of bounded size."""
    encode = _csv if format == "csv" else _json_lines
    if format == "csv":
        yield f"{','.join(_COLUMNS)},detail\r\n".encode()
    records = map(_record, rows)
    while piece := list(islice(records, _ROWS_PER_PIECE)):
        yield encode(piece)


def _record(row: LogRow) -> dict[str, Any]:
    attempt = row.type == "attempt"
    record = dict.fromkeys(_COLUMNS) | {
        "time": datetime.fromtimestamp(row.time, UTC).isoformat(timespec="microseconds"),
        "type": row.type,
        "kind": row.kind,
        "model": row.model or None,
        "user": row.user or None,
        "run_id": row.run_id or None,
        "chain": row.chain or None,
        "agent": row.agent or None,
        "key": row.key or None,
        "purpose": row.purpose,
        "traffic": row.traffic,
        "duration": row.duration and round(row.duration, 6),
        "first_token": row.first_token and round(row.first_token, 6),
        "input_tokens": row.input_tokens if attempt else None,
        "output_tokens": row.output_tokens if attempt else None,
        "cost": float(row.cost) if attempt and row.cost is not None else None,
        "message": row.message,
    }
    if row.type == "call":
        record["rescued"] = row.rescued
    return record | row.detail


def _json_lines(records: list[dict[str, Any]]) -> bytes:
    lines = b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    # Many readers take these for the end of a line.
    for separator in "\x85\u2028\u2029":
        lines = lines.replace(separator.encode(), rb"\u%04x" % ord(separator))
    return lines


def _csv(records: list[dict[str, Any]]) -> bytes:
    return spreadsheet.csv_lines(map(_cells, records))


def _cells(record: dict[str, Any]) -> list[Any]:
    cells = [record.pop(name) for name in _COLUMNS]
    return [*cells, orjson.dumps(record).decode() if record else None]
