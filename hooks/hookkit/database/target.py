"""Determine statically whether a command targets a test-only database."""

import re

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
from hookkit.database.inputs import FILE_DATABASES, get_input_texts, get_launchers
lazy from hookkit.guard.context import EvaluationContext
lazy from hookkit.shell.evaluate.command import Command

_TEST_NAME = re.compile(r"(?i)(?:^|[-_.:])(?:tests?|testing|e2e)(?:[-_]?db)?[-_\d]*$|^test[-_]")
_ENVIRONMENT_VARIABLES = (
    "RAILS_ENV RACK_ENV MIX_ENV APP_ENV NODE_ENV FLASK_ENV DJANGO_SETTINGS_MODULE "
    "ASPNETCORE_ENVIRONMENT DOTNET_ENVIRONMENT"
)
_ENVIRONMENT_OPTIONS = "-e --env --environment --settings --env-file"
_DATABASE_VARIABLES = (
    "DATABASE_URL DB_URL DB_DATABASE DB_NAME GOOSE_DBSTRING FLYWAY_URL SQLALCHEMY_DATABASE_URI"
)
_DATABASE_OPTIONS = (
    "--database -database --dbname --db --url -url --db-url --database-url --connection --uri"
)
# These select a configuration file or section, which may have a test name.
_CONFIG_OPTIONS = {"alembic": "-n --name -c --config -x", "flyway": "-configFiles -environment"}
# Each client's short option for the database name. Clients ignore framework variables.
_CLIENTS = {
    **dict.fromkeys(("psql", "pgcli", "pg_restore", "sqlcmd"), "-d"),
    **dict.fromkeys(("mongorestore", "mongoimport"), "-d"),
    **dict.fromkeys(("clickhouse", "clickhouse-client"), "-d"),
    **dict.fromkeys(("mysql", "mariadb", "mycli"), "-D"),
    **dict.fromkeys(("dropdb", "mysqladmin", "mariadb-admin", "mongo", "mongosh"), ""),
}
_FILE_SUFFIX = re.compile(r"\.(?:db|sqlite3?|duckdb)$")


def is_test_name(name: str) -> bool:
    return bool(_TEST_NAME.search(name))


def targets_test_database(
    command: Command, context: EvaluationContext, creates_tables: bool = False
) -> bool:
    args = command.args
    if command.name in FILE_DATABASES:
        file = args.operands[0] if args.operands else ":memory:"
        return _is_disposable_file(file, command, context, creates_tables)
    if "db:drop:all" in args.operands or "db:purge:all" in args.operands:
        return False  # Rails drops the database of every environment.
    if shadow := re.search(r"--shadow-database-url[=\s]+(\S+)", command.source):
        name = shadow[1].strip("'\"${}").partition("?")[0].rpartition("/")[2]
        return "shadow" in name.lower() or is_test_name(name)  # Prisma empties this one.
    if command.name.startswith("mongo"):
        siblings = re.findall(
            r"getSiblingDB\(\W*([\w-]*)", " ".join(get_input_texts(command, context))
        )
        if siblings:
            return all(map(is_test_name, siblings))
    if _is_in_test_container(command, context):
        return True
    variables = get_command_variables(command, context)
    targets = args.get_option_values(f"{_DATABASE_OPTIONS} {_CLIENTS.get(command.name, '')}")
    if command.name in _CLIENTS:
        operands = [word for word in args.operands if word != "drop" and word[-3:] != ".js"]
        default = [variables.get("PGDATABASE", "")] if command.name == "psql" else []
        targets = targets or operands[:1] or default
    else:
        targets += [word for word in args.operands if "://" in word and "=" not in word[:20]]
        targets = targets or [variables[n] for n in _DATABASE_VARIABLES.split() if n in variables]
    if targets or command.name in _CLIENTS:
        return bool(targets) and all(
            _is_test_database(target, command, context) for target in targets
        )
    environments = [variables[name] for name in _ENVIRONMENT_VARIABLES.split() if name in variables]
    for invocation in [*get_launchers(command, context), command]:
        options = [f.partition("=") for f in invocation.args.flags]
        environments += [
            v for f, _, v in options if f in _ENVIRONMENT_OPTIONS.split() and v and "=" not in v
        ]
    for config in args.get_option_values(_CONFIG_OPTIONS.get(command.name, "")):
        name = re.sub(r"^.*[=/]|\.(?:ini|conf|toml)$", "", config)
        environments += [name] if is_test_name(name) else []
    return bool(environments) and all(map(is_test_name, environments))


def is_test_connection(
    target: str, command: Command, context: EvaluationContext, creates_tables: bool
) -> bool:
    """`target` is what a program connects to: a file, a URL or a connection string."""
    if "://" in target or "=" in target:
        return _is_test_database(target, command, context, creates_tables)
    return _is_disposable_file(target, command, context, creates_tables)


def _is_in_test_container(command: Command, context: EvaluationContext) -> bool:
    """Return whether a client connects to the server in its own, test-named container."""
    is_remote = command.args.has_flag(["-h", "--host"]) or any(
        "://" in word or word == UNKNOWN for word in command.words
    )
    if command.name not in _CLIENTS or is_remote:
        return False
    launchers = [launcher.args for launcher in get_launchers(command, context)]
    return any(args.key.endswith(" exec") and is_test_name(args.operands[-1]) for args in launchers)


def get_command_variables(command: Command, context: EvaluationContext) -> dict[str, str]:
    """Return the variables set for `command`: exported, as a prefix or as `NAME=VALUE` operands."""
    variables: dict[str, str] = {}
    for previous in context.get_preceding_commands(command):
        is_assignment = not previous.words and not variables.keys().isdisjoint(previous.assignments)
        if previous.via == command.via[: len(previous.via)]:
            if previous.name == "export" or is_assignment:
                variables.update(
                    {name: "".join(value) for name, value in previous.assignments.items()}
                )
            elif previous.name == "unset":
                variables = {name: v for name, v in variables.items() if name not in previous.words}
    for invocation in [*get_launchers(command, context), command]:
        variables.update({name: "".join(value) for name, value in invocation.assignments.items()})
        for setting in invocation.args.get_option_values("-e --env") + invocation.args.operands:
            name, equals, value = setting.partition("=")
            variables.update({name: value} if equals else {})
    return variables


def _is_test_database(
    target: str, command: Command, context: EvaluationContext, creates_tables: bool = False
) -> bool:
    """`target` is a database name, a URL or a connection string."""
    if target == UNKNOWN:  # As in `psql "$TEST_DATABASE_URL"`.
        names = re.findall(r"\$\{?(\w+)", command.source)
        return bool(names) and all("TEST" in name.split("_") for name in names)
    if setting := re.search(r"(?i)\b(?:dbname|database(?:name)?|catalog)=([^\s;&]+)", target):
        return is_test_name(setting[1])
    target = target.partition("?")[0]
    if file := re.fullmatch(r"(?:jdbc:)?(?:sqlite[\w+]*:(?:///?)?|file:)(.*)", target):
        return _is_disposable_file(file[1], command, context, creates_tables)
    if "://" in target:
        target = target.partition("://")[2].partition("/")[2]
    return target == ":memory:" or is_test_name(_FILE_SUFFIX.sub("", target.rpartition("/")[2]))


def _is_disposable_file(
    file: str, command: Command, context: EvaluationContext, creates_tables: bool = False
) -> bool:
    """A file that the agent created is disposable, as is a missing one if `creates_tables`."""
    if file in ("", ":memory:") or is_test_name(_FILE_SUFFIX.sub("", file.rpartition("/")[2])):
        return True
    path = paths.normalize_path(paths.join(command.get_working_directory(), file))
    if path.startswith(UNKNOWN):
        return False
    if not context.resolver.list_non_temporary_paths(context.resolver.resolve_path(path)):
        return True
    if UNKNOWN in path or not paths.exists(path):
        return creates_tables and UNKNOWN not in path
    return context.environment.get_history().is_agent_file(context.resolver.resolve_path(path))
