"""The effect of one call of a known program."""

import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from .project import Language, Project, to_list, to_mapping


class Effect(Enum):
    """Why a command is not read-only, most severe first."""

    NON_TERMINATING = "it does not exit"
    LOCK_FILE = "it can change a lock file"
    TEST = "a test suite can change data"
    HOOKS = "git hooks can rewrite files"
    WRITE = "it can rewrite files"
    BUILD_SCRIPT = "a build script can write files"
    NO_LOCK_FILE = "it needs a lock file"
    UNKNOWN = "it is not known to be read-only"


class Step(NamedTuple):
    """One program that a command line runs."""

    project: Project
    effect: Effect | None
    linter: str = ""
    language: Language | None = None
    variable: str = ""  # An environment variable of `PROTECTIVE_VARIABLES` that removes the effect.


class Linter(NamedTuple):
    language: Language | None
    short_options: str = ""  # The single-dash options that write nothing.
    required: str = ""  # Without one of these options, it writes.


_PY, _JS = Language.PYTHON, Language.JAVASCRIPT
_LINTERS = {
    "ruff check": Linter(_PY, "q v s n e"),
    "ruff format": Linter(_PY, "q v s n", "--check --diff"),
    "black": Linter(_PY, "q v l S t", "--check --diff"),
    "isort": Linter(_PY, "c q v", "--check --check-only -c --diff"),
    "flake8": Linter(_PY, "q v j"),
    "pylint": Linter(_PY, "E j d e v rn sn"),
    "mypy": Linter(_PY, "p m v"),
    "pyright": Linter(_PY, "p"),
    "ty check": Linter(_PY, "q v"),
    "pyrefly check": Linter(_PY, "c"),
    "eslint": Linter(_JS, "c f"),
    "oxlint": Linter(_JS, "c f A D W"),
    **dict.fromkeys(("biome lint", "biome check", "biome ci", "biome format"), Linter(_JS)),
    "prettier": Linter(_JS, "c l u"),
    "oxfmt": Linter(_JS, "c", "--check --list-different"),
    **dict.fromkeys(("tsc", "tsgo", "vue-tsc"), Linter(_JS, "p b noEmit")),
    **dict.fromkeys(("svelte-check", "standard", "xo"), Linter(_JS)),
    "stylelint": Linter(Language.CSS, "c f q"),
    **dict.fromkeys(("cargo check", "cargo clippy"), Linter(Language.RUST, "p q v A D W F")),
    "cargo fmt": Linter(Language.RUST, "p q v", "--check"),
    "go vet": Linter(Language.GO, "v tags mod=readonly"),
    "gofmt": Linter(Language.GO, "l d s e"),
    "staticcheck": Linter(Language.GO, "checks tags"),
    "golangci-lint run": Linter(Language.GO, "v E D j"),
    **dict.fromkeys(("dart analyze", "flutter analyze"), Linter(Language.DART)),
    "rubocop": Linter(Language.RUBY, "c f l D E P S"),
    "standardrb": Linter(Language.RUBY),
    "mix credo": Linter(Language.ELIXIR, "a"),
    "mix format": Linter(Language.ELIXIR, "", "--check-formatted"),
    "shellcheck": Linter(Language.SHELL, "x e s S f a"),
    "yamllint": Linter(Language.YAML, "c d f s"),
}
_WRITING_OPTION = re.compile(
    r"--(?!no-|report-unused)(?!.*=false$)(?!(show|unsafe)-fixes$)"
    r"([\w-]+-)?(fix|write|apply|auto|add|init|install|create|generate|regenerate|update|migrate"
    r"|suppress|prune|remove|baseline|report(?!er)|junit|output(?!-format)|out[FD]|in-place|dump"
    r"|path|profile|cpu|trace)",
    re.IGNORECASE,
)
_READING_OPTION = re.compile(r"--((ignore|manifest|config|source)-path|profile)(=.*)?")
_NON_TERMINATING = re.compile(
    r"(nodemon|watchexec|entr|ptw|pytest-watch|chokidar|onchange|webpack-dev-server|http-server"
    r"|live-server|uvicorn|gunicorn|jest-preview)( .*)?|vite( (dev|serve|preview|-).*)?"
    r"|karma start.*|ng (test|serve|e2e).*|cypress open.*|(react-scripts|craco) (test|start).*"
    r"|(next|nuxt|nuxi|astro|storybook|webpack|vitest|cargo|fastapi) (dev|start|serve|watch).*"
    r"|(tsc|tsgo|vue-tsc|vitest|mocha|ava|ruff|pyright|rollup)( .*)? -w( .*)?"
    r"|.* (--watch(All)?(=true)?|--ui|--open|--looponfail|--inspect-brk|runserver|phx\.server"
    r"|(test\.)?watch)( .*)?"
)
_SINGLE_RUN = re.compile(r"--(watch(All)?[= ]false|no-watch|single-run(?!=false))")
_TEST_RUNNER = re.compile(
    r"(pytest|unittest|tox|nox|jest|vitest|mocha|ava|tap|karma|cypress|rspec|coverage)( .*)?"
    r"|\S+ (--test|test|nextest)( .*)?"
)
_INSTALLER = re.compile(
    r"(npm|pnpm|yarn|bun) (install|i|add|update)\b.*|yarn|(uv|poetry|pdm) (sync|lock|add|update).*"
    r"|bundle( (install|update).*)?|go (get|mod tidy).*|mix deps\.(get|update).*"
    r"|(dart|flutter) pub (get|upgrade).*|flutter (analyze|test).*|cargo (?!fmt).*"
)
_LOCK_OPTION = re.compile(
    r"--(locked|frozen|frozen-lockfile|immutable|no-pub|enforce-lockfile|check|check-locked)"
)
_INERT = re.compile(
    r"(echo|printf|true|:|exit|set|pwd|uname|which|test|\[|cat|ls|grep|head|tail|wc|tr|command -v"
    r"|git (rev-parse|describe|ls-files)|go env(?! -[wu]))( .*)?"
)


def classify_program(words: Sequence[str], project: Project) -> Step:
    line = " ".join(words)
    if _INERT.fullmatch(line):
        return Step(project, None)
    if _NON_TERMINATING.fullmatch(line) and not _SINGLE_RUN.search(line):
        return Step(project, Effect.NON_TERMINATING)
    if _INSTALLER.fullmatch(line) and not any(map(_LOCK_OPTION.fullmatch, words)):
        return Step(project, Effect.LOCK_FILE)
    for name in (" ".join(words[:2]), words[0]):
        if name in _LINTERS:
            arguments = words[len(name.split()) :]
            effect = _check_options(name, arguments) or _check_config(name, arguments, project)
            return Step(project, effect, name, _LINTERS[name].language)
    if words[0] in ("pre-commit", "prek", "lefthook", "lint-staged"):
        return Step(project, Effect.HOOKS)
    return Step(project, Effect.TEST if _TEST_RUNNER.fullmatch(line) else Effect.UNKNOWN)


def _check_options(name: str, arguments: Sequence[str]) -> Effect | None:
    linter = _LINTERS[name]
    if linter.required and not {*linter.required.split()} & {*arguments}:
        return Effect.WRITE
    for word in arguments:
        if word == "-w" or (_WRITING_OPTION.match(word) and not _READING_OPTION.fullmatch(word)):
            return Effect.WRITE
        if re.match(r"-\w", word):
            variants = {word[1:], word[1:].partition("=")[0], word[1:].removesuffix("warnings")}
            if not variants & {*linter.short_options.split()}:
                return Effect.UNKNOWN
    return None


def _check_config(name: str, arguments: Sequence[str], project: Project) -> Effect | None:
    """Return the effect that the linter's configuration adds."""

    def matches_config(pattern: str, *files: str) -> bool:
        texts = (
            ancestor.read_text(file) for ancestor in project.list_ancestors() for file in files
        )
        return any(re.search(pattern, text, re.MULTILINE) for text in texts)

    program, _, subcommand = name.partition(" ")
    has_config_option = any(word.partition("=")[0] == "--config" for word in arguments)
    writes = False
    if program in ("tsc", "tsgo", "vue-tsc"):
        writes = _emits_output(arguments, project)
    elif name == "ruff check" and not {"--no-fix", "--no-fix-only"} <= {*arguments}:
        setting = r"^\s*(\w+\.)*(fix(-only)?\s*=\s*true|extend\s*=)"
        writes = has_config_option or matches_config(
            setting, "pyproject.toml", "ruff.toml", ".ruff.toml"
        )
    elif program == "mypy":
        setting = r"^\s*(install_types\s*=\s*[Tt1]|(\w+_report|junit_xml)\s*=)"
        writes = matches_config(setting, "pyproject.toml", "mypy.ini", ".mypy.ini", "setup.cfg")
    elif program in ("flake8", "pylint"):
        files = (".flake8", "pylintrc", ".pylintrc", "setup.cfg", "tox.ini")
        writes = matches_config(r"^output([-_]file)? *= *\S", *files)
    elif program == "golangci-lint":
        configs = tuple(f".golangci.{suffix}" for suffix in ("yml", "yaml", "toml", "json"))
        writes = has_config_option or matches_config(r"\bfix\W+true", *configs)
    elif program in ("rubocop", "standardrb"):
        writes = matches_config(r"(^|\s)(-[aAxo]\b|--(auto|fix|out)|fix: *true)", ".rubocop")
        writes = writes or matches_config(r"^fix: *true", ".standard.yml")
    elif program == "mix" and matches_config(rf'^\s*(aliases:.*)?{subcommand}: *[\["&]', "mix.exs"):
        return Effect.UNKNOWN  # An alias overrides the task.
    elif program == "cargo" and subcommand != "fmt":
        if project.has_file(*("*/" * depth + "build.rs" for depth in range(4))):
            return Effect.BUILD_SCRIPT
        return None if project.inherits_file("Cargo.lock") else Effect.NO_LOCK_FILE
    return Effect.WRITE if writes else None


def _emits_output(arguments: Sequence[str], project: Project) -> bool:
    """Whether tsc writes more than its `.tsbuildinfo` cache."""
    line = " ".join(arguments)
    if re.search(r"-noEmit\b", line):
        return "noEmit false" in line
    names = [word for word in arguments if not word.startswith("-")]
    is_build = bool({"-b", "--build"} & {*arguments})
    if names and not is_build and not {"-p", "--project"} & {*arguments}:
        return True  # With source files as arguments, tsc ignores tsconfig.json.
    pending, visited = [project.directory / name for name in names or ["."]], set()
    while pending:
        path = pending.pop()
        file = os.path.normpath(path / "tsconfig.json" if path.is_dir() else path)
        if file in visited:
            continue
        visited.add(file)
        config = project.read_json(file)
        parent = project.join_path(os.path.dirname(file))
        has_inputs = config.get("files") != [] or config.get("include")
        if has_inputs and _get_no_emit(config, parent) is not True:
            return True
        references = to_list(config.get("references")) if is_build else []
        pending += [
            parent.directory / str(to_mapping(reference).get("path")) for reference in references
        ]
    return False


def _get_no_emit(config: Mapping[str, Any], project: Project, depth: int = 8) -> object:
    """Return `noEmit`, following `extends`. It is False if a base config cannot be read."""
    value = to_mapping(config.get("compilerOptions")).get("noEmit")
    for name in map(str, reversed(to_list(config.get("extends")))):
        if value is None:
            base = project.read_json(name) or project.read_json(f"{name}.json")
            parent = project.join_path(os.path.dirname(name))
            value = _get_no_emit(base, parent, depth - 1) if base and depth else False
    return value
