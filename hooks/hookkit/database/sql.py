"""Parse enough SQL to determine which statements destroy stored data."""

import re

from hookkit.core.paths import UNKNOWN, strip_bom

_STRING = "'"  # The token for any string literal.
_TOKEN = r"""
    (?P<blank> \s+ | --[^\n]* | /\*.*?(?:\*/|\Z) {more_comments} )
  | (?P<end> ; | \\g\b )
  | (?P<string> [eE]'(?:[^'\\]|\\.|'')*'? | '(?:{in_string}|'')*'? )
  | (?P<dollar> (?P<tag>\$(?:[a-zA-Z_]\w*)?\$) (?P<body>.*?) (?:(?P=tag)|\Z) )
  | (?P<quoted> "[^"]*"? | `[^`]*`? | \[[\w ]+\] )
  | (?P<word> [\w#@{unknown}][\w$#@{unknown}]* )
  | (?P<other> . )
"""
# A client meta-command, such as `\timing`, `.headers on` or `GO`, occupies one line.
_CLIENT_LINE = re.compile(r"^[ \t]*(?:[\\.][a-zA-Z!][^\n;]*|go[ \t\r]*$)", re.MULTILINE | re.I)
_DYNAMIC_STATEMENT = re.compile(
    r"(?i)\bexecute\s+(?:format\s*\(\s*)?(?:'|\$\w*\$)\s*"
    r"(drop\s+(?:table|schema)|truncate|delete\s+from(?![^;]*\bwhere\b))[^;]*"
)
_NAME = r'"?[^\s.,()]+(?: \. "?[^\s.,()]+)*'
_NAMES = rf"(?P<names>{_NAME}(?: , {_NAME})*)"
_TABLE = rf"(?P<names>{_NAME})(?: \*)?(?: as \S+| [^\s(]{{1,3}}| \w*[_\d]\w*)?"
_ENDING = r"(?: (?:cascade|restrict|purge|sync|constraints|\w+ identity|on cluster \S+|with \(.*))*"
_DROP = (
    rf"drop (?P<kind>tables?|database|schema|keyspace|owned by)(?: if exists)? {_NAMES}{_ENDING}"
)
# These also drop dependent columns. A replaced table loses its rows.
_DROP_WITH_COLUMNS = rf"drop (?:type|domain|extension)(?: if exists)? {_NAMES} cascade"
_REPLACE = rf"create or replace table (?P<names>{_NAME}).*"
_TRUNCATE = rf"truncate(?: table)?(?: if exists)?(?: only)? {_NAMES}{_ENDING}"
_ALTER = (
    rf"alter table(?: if exists)?(?: only)? (?P<names>{_NAME})(?: .* ,)? drop "
    r"(?!(?:constraint|index|key|primary|foreign|check|default|trigger|projection) )\S.*"
)
_DELETE = (
    rf"delete(?: \S+)? from(?: only)? {_TABLE}(?: (?:where|using|returning|order by|output) .*)?"
)
_UPDATE = rf"update(?: only| ignore| or \w+)? {_TABLE} set (?:{_NAME} =|\().*"
_CREATE = (
    r"create(?: global| local| unlogged)?(?: temp(?:orary)? table(?: if not exists)?| table) "
    rf"(?!if )(?P<names>{_NAME}).*"
)
_COPY = (
    rf"insert into (?P<copy>{_NAME})(?: \([^()]*\))? select (?:\*|[^(),]+(?:, [^(),]+)+) "
    rf"from (?P<names>{_NAME})"
)
_ADD_COLUMN = r"(?<= )add (?:column )?(?!if |column )(\S+)"
_ALWAYS_TRUE = re.compile(r"true|[1-9]\d*|(\d+) = \1")
_STATEMENT_KEYWORDS = (
    "abort alter analyze attach begin call comment commit copy create declare delete do drop end "
    "exec explain grant if insert lock merge notify pragma refresh reindex release replace reset "
    "revoke rollback savepoint select set show start truncate update use vacuum values with"
)


class DataLoss:
    """The data that one statement destroys."""

    def __init__(self, database: str = "", is_schema_change: bool = False) -> None:
        self.database = database  # Empty for the database that the client connected to.
        self.is_schema_change = is_schema_change


def tokenize_statements(text: str, is_mysql: bool = False) -> list[list[str]]:
    """Return each statement's lowercase tokens. A quoted identifier keeps its leading `"`."""
    pattern = _TOKEN.format(
        more_comments=r"| \#[^\n]*" if is_mysql else "",
        in_string=r"[^'\\]|\\." if is_mysql else "[^']",
        unknown=UNKNOWN,
    )
    statements: list[list[str]] = [[]]
    text = _CLIENT_LINE.sub(_replace_client_command, strip_bom(text))
    for token in re.finditer(pattern, text, re.VERBOSE | re.DOTALL):
        kind = token.lastgroup
        if kind == "end":
            statements.append([])
        # Unlike a function body, it executes.
        elif kind == "dollar" and statements[-1][:1] == ["do"]:
            body = re.sub(r"(?i)\b(?:begin|then|else|loop)\b", ";", token["body"])
            body = _DYNAMIC_STATEMENT.sub(rf";\1 {UNKNOWN}", body)
            statements += [*(inner for inner in tokenize_statements(body) if inner[0] != "end"), []]
        elif kind in ("string", "dollar"):
            statements[-1].append(_STRING)
        elif kind == "quoted":
            statements[-1].append('"' + re.sub(r"[\s.,()]", "_", token[0][1:-1].lower()))
        elif kind != "blank":
            statements[-1].append(token[0].lower())
    return [tokens for tokens in statements if tokens]


def _replace_client_command(line: re.Match[str]) -> str:
    words = line[0].split()
    return f";use {words[1]};" if words[0] in ("\\c", "\\connect") and words[1:] else ";"


def is_all_sql(text: str) -> bool:
    """Return whether every statement starts with an SQL keyword, which prose does not."""
    return all(tokens[0] in _STATEMENT_KEYWORDS.split() for tokens in tokenize_statements(text))


def find_losses(text: str, is_mysql: bool = False) -> list[DataLoss]:
    losses: list[DataLoss] = []
    created_tables: set[str] = set()  # Tables that `text` creates contain no existing data.
    added_columns: set[tuple[str, str]] = set()  # Nor do the columns that it adds.
    database = ""
    transaction_start: int | None = None
    for tokens in tokenize_statements(text, is_mysql):
        keyword = tokens[0]
        if keyword in ("begin", "start") and transaction_start is None:
            transaction_start = len(losses)
        elif keyword in ("commit", "end"):
            transaction_start = None
        elif keyword in ("rollback", "abort") and "to" not in tokens:
            if transaction_start is not None:
                del losses[transaction_start:]
            transaction_start = None
        elif keyword == "use" and tokens[1:]:
            database = tokens[1].lstrip('"')
        elif copied := re.fullmatch(_COPY, " ".join(tokens)):  # As when a table is rebuilt.
            created_tables.discard(copied["copy"].replace('"', ""))
            created_tables.update(_get_names(copied))
        elif created := re.fullmatch(_CREATE, " ".join(tokens)):
            created_tables.update(_get_names(created))
        elif not _updates_only_columns(added_columns, tokens):
            added_columns.update(_get_added_columns(tokens))
            new_losses = [
                loss
                for part in _list_substatements(tokens)
                for loss in _find_statement_losses(part, created_tables, database)
            ]
            losses += new_losses
            if is_mysql and any(loss.is_schema_change for loss in new_losses):
                transaction_start = None  # MySQL commits implicitly on a schema change.
    return losses


def _get_added_columns(tokens: list[str]) -> list[tuple[str, str]]:
    text = " ".join(tokens).replace('"', "")
    table = re.match(rf"alter table(?: only)? ({_NAME})", text)
    return [(table[1], column) for column in re.findall(_ADD_COLUMN, text)] if table else []


def _updates_only_columns(columns: set[tuple[str, str]], tokens: list[str]) -> bool:
    """Return whether `tokens` is an UPDATE that sets only `columns`."""
    if not columns or tokens[0] != "update":
        return False
    text = " ".join(_list_substatements(tokens)[0]).replace('"', "")
    update = re.fullmatch(_UPDATE, text)
    assignments = text.partition(" set ")[2].split(" , ")
    return update is not None and all(
        (update["names"], item.partition(" = ")[0]) in columns for item in assignments
    )


def _list_substatements(tokens: list[str]) -> list[list[str]]:
    """Return the statements that run as part of `tokens`, without parenthesized content."""
    if tokens[0] == "explain" and "analyze" not in tokens[:6]:
        return []
    stack: list[list[str]] = [[]]
    inner: list[list[str]] = []
    for token in tokens:
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            part = stack.pop()
            inner.append(part)
            is_constant = len(part) <= 3 and _ALWAYS_TRUE.fullmatch(" ".join(part))
            stack[-1] += ["true"] if is_constant else ["(", ")"]
        else:
            stack[-1].append(token)
    outer = stack[0]
    if tokens[0] not in ("with", "explain", "if"):
        return [outer]
    keywords = ("select", "insert", "merge", "delete", "update", "drop", "truncate")
    start = next((index for index, token in enumerate(outer) if token in keywords), len(outer))
    return [outer[start:], *inner]


def _find_statement_losses(
    tokens: list[str], created_tables: set[str], database: str
) -> list[DataLoss]:
    text = " ".join(tokens)
    for pattern in (_DROP, _DROP_WITH_COLUMNS, _REPLACE, _TRUNCATE, _ALTER, _DELETE, _UPDATE):
        match = re.fullmatch(pattern, text)
        changes_rows = pattern in (_DELETE, _UPDATE)
        if not match or (changes_rows and _has_row_filter(tokens)):
            continue
        if match.groupdict().get("kind") == "database":
            return [DataLoss(name, is_schema_change=True) for name in _get_names(match)]
        temp_prefixes = ("#", "temp . ", "pg_temp . ")
        names = [
            n
            for n in _get_names(match)
            if n not in created_tables and not n.startswith(temp_prefixes)
        ]
        return [DataLoss(database, is_schema_change=not changes_rows) for _ in names]
    return []


def _get_names(match: re.Match[str]) -> list[str]:
    return match["names"].replace('"', "").split(" , ")


def _has_row_filter(tokens: list[str]) -> bool:
    if "limit" in tokens or "join" in tokens:
        return True
    if "where" not in tokens:
        return False
    condition = " ".join(tokens[tokens.index("where") + 1 :]).partition(" returning ")[0]
    return not any(
        all(_ALWAYS_TRUE.fullmatch(term) for term in alternative.split(" and "))
        for alternative in condition.split(" or ")
    )
