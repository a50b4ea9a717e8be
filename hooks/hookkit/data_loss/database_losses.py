"""Compare an SQLite database with the summary of its previous version."""

from hookkit.checkpoint.scanner import is_sqlite_file
from hookkit.checkpoint.sqlite import CORRUPT_TABLE, NUMBER_BIT, summarize_database
lazy from hookkit.checkpoint.state import DatabaseSummary, TableSummary

_SEARCHED_ROWS = 2_000  # In a larger table, the sampled rows are assumed to remain.
# Frameworks replace the rows of these tables in normal operation.
_BOOKKEEPING_SUFFIXES = ("migrations", "_version", "_metadata", "session", "cache")


def describe_database_loss(before: DatabaseSummary, path: str) -> str:
    """Return the tables, columns and rows that the database lost, or "" if it lost none."""
    if not is_sqlite_file(path):
        return "overwritten"
    if (after := summarize_database(path, _SEARCHED_ROWS)) is None:
        return ""  # A writer is busy with it. Its previous version stays in the store.
    if CORRUPT_TABLE in after:
        return "corrupted" if any(rows for _, rows in before.values()) else ""
    new_tables = [summary for table, summary in after.items() if table not in before]
    losses = []
    for table, old in before.items():
        if not old[1] or table.startswith("sqlite_"):
            continue
        if table not in after:
            is_renamed = any(set(old[0]) <= set(t[0]) and _has_any_row(old, t) for t in new_tables)
            losses += [] if is_renamed else [f"table {table} dropped"]
        elif table.lower().endswith(_BOOKKEEPING_SUFFIXES):
            continue
        elif not _has_any_row(old, after[table]):
            losses.append(f"all rows of {table} deleted")
        else:
            columns = _list_dropped_columns(old, after[table])
            losses += [f"column {table}.{column} dropped" for column in columns]
    return ", ".join(losses)


def _has_any_row(before: TableSummary, after: TableSummary) -> bool:
    """A row remains, perhaps updated, if at least half of its values are still in their columns."""
    (old_columns, old_rows), rows = before, after[1]
    if not rows or len(rows) >= _SEARCHED_ROWS:
        return bool(rows)
    values = _index_values(after)
    # Counters and prices change in normal operation, so numbers count only if the table shrank.
    limit = NUMBER_BIT if len(rows) >= len(old_rows) else 2 * NUMBER_BIT
    for row in old_rows:
        matches = [
            v in values[c] for c, v in zip(old_columns, row) if 0 <= v < limit and c in values
        ]
        if sum(matches) * 2 >= len(matches):
            return True
    return False


def _list_dropped_columns(before: TableSummary, after: TableSummary) -> list[str]:
    """A column is renamed, and not dropped, if a new one has its values."""
    old_values, values = _index_values(before), _index_values(after)
    added = [values[column] for column in values.keys() - old_values.keys()]
    return [
        column
        for column, hashes in old_values.items()
        if column not in values and not any(hashes <= new_hashes for new_hashes in added)
    ]


def _index_values(table: TableSummary) -> dict[str, set[int]]:
    columns, rows = table
    return {column: {row[index] for row in rows} for index, column in enumerate(columns)}
