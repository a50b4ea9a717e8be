"""Which changes to a text or to an SQLite database count as a loss."""

import sqlite3
from contextlib import closing

import pytest

from hookkit.checkpoint.sqlite import summarize_database
from hookkit.data_loss.database_losses import describe_database_loss
from hookkit.data_loss.text_losses import has_lost_secret, is_binary_replaced, measure_lost_text

SCHEMA = """
create table orders (id integer primary key, note, status, updated_at);
insert into orders values (1, 'gift wrap', 'new', '2026-01-02 10:00:00');
create table counters (id integer primary key, hits); insert into counters values (1, 5);
create table alembic_version (version); insert into alembic_version values ('abc');
create table training_sessions (name); insert into training_sessions values ('intro');
create table pairs (a, b, label, primary key (a, b)) without rowid;
insert into pairs values (1, 2, 'x');
create table events (name);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 100)
insert into events select 'event ' || i from n;
"""


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("insert into orders (note) values ('a'); vacuum", ""),
        ("update orders set status = 'paid', updated_at = '2026-02-03 11:00:00'", ""),
        ("update counters set hits = hits + 1; update alembic_version set version = 'def'", ""),
        ("alter table orders add column total; create table users (name)", ""),
        ("alter table orders rename to purchases", ""),
        ("alter table orders rename column note to comment", ""),
        ("delete from events where rowid <= 50", ""),
        ("drop table orders; create table users (name)", "table orders dropped"),
        (
            "alter table orders add comment; alter table orders drop note",
            "column orders.note dropped",
        ),
        ("delete from training_sessions", "all rows of training_sessions deleted"),
        ("delete from pairs; insert into pairs values (1, 2, 'y')", "all rows of pairs deleted"),
    ],
)
def test_database_loss(tmp_path, statement, expected):
    path = str(tmp_path / "50% #1?.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("pragma synchronous = off;" + SCHEMA)
        before = summarize_database(path)
        connection.executescript(statement)
    assert len(before) == 6
    assert describe_database_loss(before, path) == expected


@pytest.mark.parametrize(
    ("before", "after", "is_lost"),
    [
        (b"x=[1,\r\n  'a']", b'x = [1, "a"]\n', False),
        (b"from a import b\nfrom a import c\n", b"from a import b, c\n", False),
        (b"x = 1.50 + 1e+5 + 0XAB + len(u'a')", b'x = 1.5 + 1e5 + 0xab + len("a")', False),
        (b"some *emphasis*", b"some _emphasis_", False),
        (b"from a import b, c\n", b"from a import b\n", True),
        (b"retry()\nretry()\n", b"retry()\n", True),
        (b"x = 150", b"x = 15", True),
    ],
)
def test_text_loss_ignores_layout(before, after, is_lost):
    assert bool(measure_lost_text(b"", before, before, after)) == is_lost


@pytest.mark.parametrize(
    ("before", "after", "is_lost"),
    [
        (b'export API_KEY="abc123"\r\n', b"API_KEY=abc123\n", False),
        (b"API_KEY=changeme\nPORT=3000\n", b"API_KEY=abc123\nPORT=4000\n", False),
        (b"DATABASE_URL=postgres://app:hunter2@db/app\n", b"DATABASE_URL=\n", True),
        (b"password: abc123\n", b"password: def456\n", True),
    ],
)
def test_secret_loss(before, after, is_lost):
    assert has_lost_secret(before, [after]) == is_lost


def test_binary_update_in_place_is_no_loss():
    before = bytes(range(256))
    assert not is_binary_replaced(before, b"\1" + before[1:] + b"appended")
    assert is_binary_replaced(before, before[::-1])
