"""Trace a command line through scripts, recipes and runners to the programs that it runs."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from .programs import Effect, Step, classify_program
from .project import Project, to_mapping, to_strings
from .recipes import READERS, read_scripts

UV, PNPM = "UV_NO_SYNC", "pnpm_config_verify_deps_before_run"
BUNDLER, MISE = "BUNDLE_FROZEN", "MISE_TASK_RUN_AUTO_INSTALL"
# With these values a runner neither installs packages nor rewrites its lock file.
PROTECTIVE_VARIABLES = {UV: "1", PNPM: "false", BUNDLER: "true", MISE: "false"}
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")

_OPERATOR_CHARACTERS = "();<>|&\n"
_HARMLESS_REDIRECTION = re.compile(r"[\d&]?>>? */dev/null(?!\S)|\d?>&\d(?![\w./])")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_SENSITIVE_VARIABLE = re.compile(r"(?i).*(fix|output|write).*|(\w*(FLAGS|_OPTS)|PATH)=.*")
_EXPANSION = re.compile(r"[$`]|\{\{")
_LOCAL_BIN = re.compile(r"^(\./)?(node_modules/\.bin|\.?venv/bin)/")
_BINSTUB = re.compile(r"(\./)?bin/(rails|rake|rspec|rubocop)")
_WRAPPER = re.compile(
    r"(env|cross-env|export|exec|time|corepack|npx|bunx|uvx|(poetry|pdm|pipenv) run|bundle exec"
    r"|uv run|python[\d.]* -m|python[\d.]*(?= manage\.py)|xvfb-run) "
)
_UV_LOCK_OPTIONS = {"--no-sync", "--frozen", "--locked", "--no-project"}
_WRAPPER_VALUE_OPTIONS = {"--group", "--only-group", "--extra", "--with", "--python", "--package"}
_WRAPPER_FLAGS = {"--", "-q", "--quiet", "--no", "--no-install", "-y", "--yes", "--offline"}
_WRAPPER_FLAGS |= {"--all-extras", "--all-groups", "--dev", "--active", *_UV_LOCK_OPTIONS}
_FILTER_OPTIONS = {"--filter", "-F", "--workspace", "-w"}
_RECURSIVE_FLAGS = {"-r", "--recursive", "--workspaces", "-ws", "--ws"}
_SCRIPT_FLAGS = {"-s", "--silent", "--if-present", "--parallel", "--stream", "--no-bail"}
_MANAGER_COMMANDS = {"install", "i", "add", "update", "ci", "publish", "audit", "pack", "version"}
_MAX_DEPTH = 12


class _Context(NamedTuple):
    project: Project
    environment: Mapping[str, str]
    callers: tuple[tuple[Project, str], ...] = ()
    has_verified_pubspec: bool = False  # Otherwise `dart test` and `dart run` resolve it again.

    def build_step(self, effect: Effect = Effect.UNKNOWN) -> Step:
        return Step(self.project, effect)

    def require_variable(self, name: str) -> Iterator[Step]:
        if self.environment.get(name) != PROTECTIVE_VARIABLES[name]:
            yield Step(self.project, Effect.LOCK_FILE, variable=name)


def trace_command(run: str, project: Project) -> list[Step]:
    return list(_trace_line(run, _Context(project, {})))


def get_worst_effect(steps: Iterable[Step]) -> Effect | None:
    effects = {step.effect for step in steps}
    return next((effect for effect in Effect if effect in effects), None)


def list_workspace_globs(project: Project) -> tuple[str, ...]:
    workspaces = project.read_json("package.json").get("workspaces")
    workspaces = workspaces or project.read_yaml("pnpm-workspace.yaml")
    return to_strings(to_mapping(workspaces).get("packages", workspaces))


def _trace_line(line: str, context: _Context) -> Iterator[Step]:
    if (context.project, line) in context.callers or len(context.callers) > _MAX_DEPTH:
        yield context.build_step()
        return
    context = context._replace(callers=(*context.callers, (context.project, line)))
    line = re.sub(r"(?m)^\s*#.*", "", line).replace("\\\n", "")
    lexer = shlex.shlex(_HARMLESS_REDIRECTION.sub("", line), None, True, _OPERATOR_CHARACTERS)
    lexer.whitespace, lexer.commenters, lexer.whitespace_split = " \t\r", "", True
    try:
        tokens = [*lexer, ";"]
    except ValueError:
        tokens = [">"]
    words: list[str] = []
    subshells: list[_Context] = []
    for token in tokens:
        if not token or token.strip(_OPERATOR_CHARACTERS):
            words.append(token)
            continue
        if {"<", ">"} & {*token} or any(map(_EXPANSION.search, words)):
            yield context.build_step()
        if len(words) == 2 and words[0] == "cd" and not words[1].startswith(("-", "~")):
            context = context._replace(project=context.project.join_path(words[1]))
        else:
            yield from _trace_words(words, context)
        if (*words, token) == ("dart", "pub", "get", "--enforce-lockfile", "&&"):
            context = context._replace(has_verified_pubspec=True)
        words = []
        for character in token:
            if character == "(":
                subshells.append(context)
            elif character == ")" and subshells:
                context = subshells.pop()


def _trace_words(words: Sequence[str], context: _Context) -> Iterator[Step]:
    if not words:
        return
    if assignment := _ASSIGNMENT.fullmatch(words[0]):
        if _SENSITIVE_VARIABLE.fullmatch(words[0]):
            yield context.build_step()
        environment = {**context.environment, assignment[1]: assignment[2]}
        yield from _trace_words(words[1:], context._replace(environment=environment))
        return
    program, arguments = _LOCAL_BIN.sub("", words[0]), list(words[1:])
    words = [program, *arguments]
    runner = next(
        (command for command in READERS if command.split() == words[: len(command.split())]), None
    )
    if wrapper := _WRAPPER.match(" ".join(words)):
        yield from _trace_wrapper(wrapper[1], words[len(wrapper[1].split()) :], context)
    elif runner:
        yield from _trace_recipes(runner, words[len(runner.split()) :], context)
    elif program in PACKAGE_MANAGERS:
        yield from _trace_package_manager(program, arguments, context)
    elif program == "node" and arguments[:1] == ["--run"] and arguments[1:]:
        yield from _trace_script(arguments[1], arguments[2:], context)
    elif program in ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"):
        yield from _trace_script_group(program, arguments, context)
    elif program in ("turbo", "lerna", "nx"):
        yield context.build_step()  # Its task graph can add builds.
        for member in _list_members(context.project):
            for name in read_scripts(member).keys() & arguments:
                yield from _trace_script(name, [], context._replace(project=member))
    elif _BINSTUB.fullmatch(program):
        yield context.build_step()
        yield from _trace_wrapper("bundle exec", [program.rpartition("/")[2], *arguments], context)
    elif words[:2] in (["dart", "test"], ["dart", "run"]) and not context.has_verified_pubspec:
        yield context.build_step(Effect.LOCK_FILE)
    elif program in ("bash", "sh") and len(arguments) == 2 and arguments[0] == "-c":
        yield from _trace_line(arguments[1], context)
    elif program in ("bash", "sh") and arguments:
        yield from _trace_line(context.project.read_text(arguments[0]) or "$missing", context)
    elif "/" in program and re.match(r"#!.*\b(ba)?sh\b", context.project.read_text(program)):
        yield from _trace_line(context.project.read_text(program), context)
    else:
        yield classify_program(words, context.project)


def _trace_wrapper(wrapper: str, words: Sequence[str], context: _Context) -> Iterator[Step]:
    options = set()
    while words and words[0].startswith("-"):
        option = words[0].partition("=")[0]
        options.add(option)
        words = words[2:] if words[0] in _WRAPPER_VALUE_OPTIONS else words[1:]
    if options - _WRAPPER_FLAGS - _WRAPPER_VALUE_OPTIONS:
        yield context.build_step()
    if wrapper == "uv run" and not options & _UV_LOCK_OPTIONS:
        yield from context.require_variable(UV)
    elif wrapper == "bundle exec":
        yield from context.require_variable(BUNDLER)
        if not context.project.inherits_file("Gemfile.lock"):
            yield Step(context.project, Effect.NO_LOCK_FILE)
    elif wrapper == "pdm run":
        scripts = context.project.read_toml("pyproject.toml", "tool", "pdm", "scripts") or {}
        if scripts.keys() & {*words[:1], "pre_run", "post_run"}:
            yield context.build_step()
    yield from _trace_words(words, context)


def _trace_recipes(runner: str, names: Sequence[str], context: _Context) -> Iterator[Step]:
    names = [name for name in names if name not in ("-s", "--silent", "--no-print-directory")]
    if runner == "make" and names[:1] == ["-C"] and names[1:]:
        context, names = context._replace(project=context.project.join_path(names[1])), names[2:]
    if runner == "mise run":
        yield from context.require_variable(MISE)
    if not names or (runner != "make" and names[1:]):  # The other runners take arguments.
        yield context.build_step()
    recipes = READERS[runner](context.project)
    for name in names:
        matches = [recipe for recipe in recipes if fnmatchcase(recipe, name)]
        if not matches:
            yield context.build_step()
        for match in matches:
            # One shell runs all lines of a script recipe, so a `cd` carries over.
            is_script = any(line.startswith("#!") for line in recipes[match])
            for line in ["\n".join(recipes[match])] if is_script else recipes[match]:
                yield from _trace_line(line, context)


def _trace_package_manager(manager: str, words: list[str], context: _Context) -> Iterator[Step]:
    original, is_recursive = [manager, *words], False
    positional: list[str] = []
    if manager == "pnpm":
        yield from context.require_variable(PNPM)
    # npm accepts its own options after the script's name too.
    while words and words[0] != "--" and (manager == "npm" or positional in ([], ["run"])):
        word, *words = words
        option, has_value, value = word.partition("=")
        if option in ("--prefix", "--cwd", "--dir", "-C", *_FILTER_OPTIONS):
            if manager == "pnpm" and option == "-w":
                yield context.build_step()
                continue
            if not has_value and words:
                value, *words = words
            if option in _FILTER_OPTIONS:
                is_recursive = True  # Every member is traced: a superset of any filter.
            else:
                context = context._replace(project=context.project.join_path(value))
        elif word in _RECURSIVE_FLAGS:
            is_recursive = True
        elif not word.startswith("-"):
            positional.append(word)
        elif word not in _SCRIPT_FLAGS:
            yield context.build_step()
    words = [word for word in (*positional, *words) if word != "--"]
    if manager == "yarn" and words[:1] in (["workspace"], ["workspaces"]):
        start = words.index("run") if "run" in words else 2
        words, is_recursive = words[start:], True
    if not words or words[0] in _MANAGER_COMMANDS or original[:2] == ["bun", "test"]:
        yield classify_program(original, context.project)
        return
    is_exec = words[0] in ("exec", "x", "dlx")
    words = words[1:] if is_exec or words[0] in ("run", "run-script") else words
    projects = _list_members(context.project) if is_recursive else [context.project]
    script_owners = [
        project for project in projects if not is_exec and read_scripts(project).keys() & words[:1]
    ]
    if not (words and projects) or (manager == "npm" and not is_exec and not script_owners):
        yield context.build_step()
        return
    for project in script_owners or projects:
        project_context = context._replace(project=project)
        yield from (
            _trace_script(words[0], words[1:], project_context)
            if script_owners
            else _trace_words(words, project_context)
        )


def _trace_script(name: str, arguments: Sequence[str], context: _Context) -> Iterator[Step]:
    scripts = read_scripts(context.project)
    main = f"{scripts.get(name, '$missing')} {shlex.join(arguments)}"
    for line in (scripts.get(f"pre{name}", ""), main, scripts.get(f"post{name}", "")):
        yield from _trace_line(line, context)


def _trace_script_group(program: str, words: Sequence[str], context: _Context) -> Iterator[Step]:
    scripts = read_scripts(context.project)
    for previous, word in zip(["", *words], words):
        is_value = program == "concurrently" and previous in ("-n", "--names", "-c")
        if is_value or re.fullmatch(r"-[a-z]+|--[a-z-]+", word):
            continue
        shorthand = re.fullmatch(r"(?:npm|pnpm|yarn|bun):(.*)", word)
        if program == "concurrently" and not shorthand:
            yield from _trace_line(word, context)
            continue
        pattern, _, arguments = (shorthand[1] if shorthand else word).partition(" ")
        names = [name for name in scripts if fnmatchcase(name, pattern)]
        for name in names or [pattern]:
            yield from _trace_script(name, arguments.split(), context)


def _list_members(project: Project) -> list[Project]:
    """Return the packages of the nearest workspace, including those that a `!` glob excludes."""
    root = next(filter(list_workspace_globs, project.list_ancestors()), project)
    globs = [glob for glob in list_workspace_globs(root) if re.match(r"[\w.*@]", glob)]
    files = {file for glob in globs for file in root.directory.glob(f"{glob}/package.json")}
    return [
        Project(root.repo, file.parent)
        for file in sorted(files)
        if "node_modules" not in file.parts
    ]
