"""Find the calls that empty a table, in a script or in inline interpreter code."""

import re
lazy from collections.abc import Callable

from hookkit.core.paths import UNKNOWN
from hookkit.database.call_scanner import CallScanner
from hookkit.database.sql import DataLoss, find_losses

_SQL_CALL = re.compile(
    r"(?<!subprocess\.)(?<!/\.)(?!run\(\s*\[)"  # These run a program or a regular expression.
    r"(?:\b(?:execute\w*|exec_driver_sql|exec|query|run|prepare|statement|raw|unsafe|sql)\s*\("
    r'|(?:\$executeRaw|\$queryRaw|\bsql)(?=")|\$queryRawUnsafe\()\s*'
)
_CONNECT_CALL = re.compile(
    r"(?:\b(?:connect|create_(?:async_)?engine|create_?(?:Connection|Pool|pool|Client)|\w*Database(?:Sync)?"
    r"|Pool|MongoClient|Sequelize|postgres|neon|knex|PGlite)|\b(?:new |pg\.)Client)\s*\(\s*"
)
_ORM_DELETE_ALL = re.compile(
    r"\.objects\.all\(\)\.delete\(\)|\.drop_all\(|\.delete(?:Many|_many)\(\s*(?:\{\s*\})?\s*\)"
    r"|\b[A-Z]\w*(?:\.all|\.unscoped)?\.(?:delete|destroy)_all\b|\bRepo\.delete_all\([\w.]+\)"
    r"|(?:::|\btable\(\"\d+\"\)->)truncate\(\)|\.flush(?:all|db|All|Db)\(\)|\.drop(?:_d|D)atabase\("
    r"|\.query(?:\(\w+\))?\.delete\(\)"
)
_NAMED_SETTING = re.compile(
    r"\b(?:dbname|database|db|dsn|url|uri|connectionString|filename|storage)\s*[=:]\s*"
)
_TEMP_FILE_API = re.compile(r"\b(?:tempfile|mk[ds]temp\w*|tmpdir|tmp_path|\w*Temporary\w+)\b")
_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|\benv)(?:[\[(]\s*"|\.)(\w+)""")
_UNKNOWN_CLAUSE = re.compile(
    rf"(?is)\A(\s*(?:delete\s+from\s+\S+|update\s.*[^=\s]))\s+{UNKNOWN}[\s;]*\Z"
)
_MAY_COMMIT = re.compile(
    r"(?i)commit|\b(?:except|catch|executescript|isolation_level)\b|\bwith \w+(?:\.begin\(|:)"
)
_IN_MEMORY_DATABASE = re.compile(
    r"\bduckdb\.(?:connect\(\)|sql\(|execute\()|\bnew (?:Database|PGlite)\(\)|\bFake\w*Redis\("
)
_COMPARISON = re.compile(r'[=!]==?\s*"\d+"|"\d+"\s*(?:[=!]=|(?:not )?in\b)|\bin\s*[(\[{].*')
_VARIABLE_ASSIGNMENT = re.compile(r'(?:\benviron|\bprocess\.env)(?:\["\d+"\]|\.\w+)\s*=(?!=)\s*')
_SERVER_URL = re.compile(r"(?:postgres|mysql|mongodb)\S*://")


class CodeAnalysis:
    """The database calls in source code. Text in strings and comments is not treated as a call."""

    def __init__(self, scanner: CallScanner, read_file: Callable[[str], str]) -> None:
        self._scanner, code = scanner, scanner.code
        statements: list[str] = []
        for call in _SQL_CALL.finditer(code):
            is_template = code[call.end() - 1].isalpha()
            arguments = scanner.read_expression(call.end(), ",;\n" if is_template else ",")
            files = [
                name for name in self._trace_strings(arguments, call.end()) if name.endswith(".sql")
            ]
            statements += (
                map(read_file, files)
                if files
                else scanner.evaluate_expression(arguments, call.end())
            )
        sql = "\n;\n".join(_UNKNOWN_CLAUSE.sub(r"\1 where unknown", text) for text in statements)
        sql_losses = find_losses(sql)
        if ".rollback(" in code and not _MAY_COMMIT.search(code):
            # Other drivers commit a schema change immediately.
            sql_losses = [
                loss for loss in sql_losses if loss.is_schema_change and "psycopg" not in code
            ]
        self.creates_tables = "create table" in sql.lower() or ".create_all(" in code
        self.losses = sql_losses + [DataLoss() for _ in _ORM_DELETE_ALL.finditer(code)]

    def list_databases(self, variables: dict[str, str]) -> list[str]:
        """Return the files, URLs and connection strings that the code opens. Any may be UNKNOWN."""
        scanner, targets = self._scanner, []
        assigned = self._get_assigned_variables()
        variables = {**variables, **assigned}
        for call in _CONNECT_CALL.finditer(scanner.code):
            if arguments := scanner.read_expression(call.end(), "").strip():
                targets += self._resolve_targets(arguments, call.end(), variables)
        if not targets and "DATABASE_URL" in assigned:  # For the modules that it imports.
            return [assigned["DATABASE_URL"]]
        if not targets and _IN_MEMORY_DATABASE.search(scanner.code):
            return [":memory:"]
        without_comparisons = scanner.restore_strings(_COMPARISON.sub("", scanner.code))
        if set(targets) <= {UNKNOWN} and '":memory:"' in without_comparisons:
            return [":memory:"]  # It is passed to the call through a function parameter.
        return targets or [text for text in scanner.strings if _SERVER_URL.match(text)]

    def _get_assigned_variables(self) -> dict[str, str]:
        scanner = self._scanner
        return {
            name: scanner.evaluate_expression(
                scanner.read_expression(setting.end()), setting.start()
            )[0]
            for setting in _VARIABLE_ASSIGNMENT.finditer(scanner.code)
            for name in _VARIABLE.findall(scanner.restore_strings(setting[0]))
        }

    def _resolve_targets(self, arguments: str, offset: int, variables: dict[str, str]) -> list[str]:
        scanner = self._scanner
        sources = scanner.trace_sources(arguments, offset)
        source_text = " ".join(scanner.restore_strings(source) for source, _ in sources)
        if _TEMP_FILE_API.search(source_text):
            return [":memory:"]
        for name in _VARIABLE.findall(source_text):
            if "TEST" in name.split("_"):
                return [":memory:"]
            if re.search("URL|URI|DSN|.PATH|FILE|DATABASE$|DB$", name):
                if name in variables:
                    return [variables[name]]
                if "dotenv" in scanner.restore_strings(scanner.code):  # Its default may not apply.
                    return [UNKNOWN]
        for source, source_offset in sources:
            if setting := _NAMED_SETTING.search(source):
                value = re.split("[,}\n]", source[setting.end() :])[0]
                return [
                    _to_connection_target(text)
                    for text in self._evaluate_last_string(value, source_offset)
                ]
        return self._evaluate_last_string(re.split(r",(?![^()]*\))", arguments)[0], offset)

    def _evaluate_last_string(self, expression: str, offset: int) -> list[str]:
        """Evaluate a joined path, or a setting with a default, by its last string literal."""
        scanner = self._scanner
        for source, source_offset in scanner.trace_sources(expression, offset):
            if strings := re.findall(r'"\d+"', source):
                is_path = re.search(r"\b(?:join|resolve)\(|/", source)
                components = [
                    scanner.evaluate_expression(literal, source_offset)[0] for literal in strings
                ]
                last = "/".join(components) if is_path else components[-1]
                return [UNKNOWN if last.isupper() else last]
        return [UNKNOWN]

    def _trace_strings(self, expression: str, offset: int) -> list[str]:
        sources = self._scanner.trace_sources(expression, offset)
        return [
            self._evaluate_last_string(source, source_offset)[0]
            for source, source_offset in sources
            if '"' in source
        ]


def _to_connection_target(text: str) -> str:
    """A bare name refers to a database on a server."""
    return text if re.search("[:./=]", text) else f"dbname={text}"
