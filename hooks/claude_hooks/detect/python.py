"""Candidates for the Python tools that a project configures."""

import configparser
import json
import re
from collections.abc import Mapping

from .project import Candidate, Language, Project, to_strings

_RUNNERS = {"uv.lock": "uv run --no-sync ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_AUXILIARY_PACKAGES = re.compile(r"(.*_)?tests?|testing|docs?|examples?|scripts|benchmarks?")
_SIMPLE_GLOB = re.compile(r"(?!.*\.\.)(\./)?\.?[\w*?][\w.*?/-]*")
_METADATA_DIRECTORIES = (".git", ".hg", ".svn", "CVS", "__pycache__")


def find_candidates(project: Project) -> list[Candidate]:
    tools = project.read_toml("pyproject.toml", "tool") or {}
    candidates = []
    if "ruff" in tools or project.has_file("ruff.toml", ".ruff.toml"):
        candidates.append(_find_ruff(project))
    candidates += filter(None, [_find_flake8(project), _find_pylint(project)])
    if mypy := _find_mypy(project):
        candidates.append(Candidate(mypy, "mypy"))
    candidates += filter(None, [_find_tests(project, tools.get("pytest"))])
    runner, lock_text = _find_runner(project)
    # A linter that only pre-commit installs has a config, but is not in the environment.
    absent = {name for name in ("flake8", "pylint") if lock_text and name not in lock_text}
    candidates = [candidate for candidate in candidates if candidate.kind not in absent]
    return [
        candidate._replace(run=runner + candidate.run, language=Language.PYTHON)
        for candidate in candidates
    ]


def _find_runner(project: Project) -> tuple[str, str]:
    """Return the command prefix of the nearest lock file's tool, and that file's text."""
    for ancestor in project.list_ancestors():
        for file_name, runner in _RUNNERS.items():
            if ancestor.has_file(file_name):
                return runner, (ancestor.directory / file_name).read_text("utf-8", "replace")
    return "", ""


def _find_tests(project: Project, pytest_settings: object) -> Candidate | None:
    # Each package manager lists dependencies in a table of its own, so any key or value counts.
    mentions_pytest = "pytest" in json.dumps(project.read_toml("pyproject.toml"))
    has_tests = mentions_pytest and project.has_file("test*/**/*test*.py", "test_*.py")
    if pytest_settings is not None or project.has_file("pytest.ini") or has_tests:
        workspace = project.read_toml("pyproject.toml", "tool", "uv", "workspace") or {}
        is_narrowed = "testpaths" in json.dumps(pytest_settings)
        members = () if is_narrowed else to_strings(workspace.get("members"))
        return Candidate("pytest", "test", members=members)
    if "django" in project.read_text("manage.py").lower():
        return Candidate("python3 manage.py test --noinput", "test")
    return None


def _find_ruff(project: Project) -> Candidate:
    """ruff resolves the config per file, so one run also covers nested projects."""
    when = project.build_patterns(_read_ci_scope(project, "ruff check"), "*.{py,pyi,ipynb}")
    members = ("*",) if when[0].startswith("**/") else ()
    # With `fix = true` in its config, ruff would silently rewrite the files.
    command = "ruff check --no-fix --no-fix-only --force-exclude {files}"
    return Candidate(command, "ruff", when=when, members=members)


def _find_flake8(project: Project) -> Candidate | None:
    """Like pylint, flake8 lints a file argument even inside an excluded directory."""
    settings = _read_settings(project, "flake8", "setup.cfg tox.ini .flake8 pyproject.toml")
    if settings is None:
        return None
    when = project.build_patterns(_read_ci_scope(project, "flake8"), "*.py")
    excluded = _list_exclusions(settings, "exclude", "extend-exclude", "extend_exclude")
    return Candidate("flake8 {files}", "flake8", when=when, excluded=excluded)


def _find_pylint(project: Project) -> Candidate | None:
    pylintrc_files = "pylintrc pylintrc.toml .pylintrc .pylintrc.toml"
    settings = _read_settings(
        project, "pylint", f"{pylintrc_files} pyproject.toml setup.cfg tox.ini"
    )
    if settings is None:
        return None
    when = project.build_patterns(_read_ci_scope(project, "pylint"), "*.py")
    return Candidate(
        "pylint {files}", "pylint", when=when, excluded=_list_exclusions(settings, "ignore")
    )


def _list_exclusions(settings: Mapping[str, object], *keys: str) -> tuple[str, ...]:
    """Return exclusion globs. A bare name matches at any depth; a path is project-relative."""
    values = [settings.get(key, "") for key in keys]
    text = ",".join(item for value in values for item in to_strings(value) or [str(value)])
    names = [name.rstrip("/") for name in re.split(r"[,\s]+", re.sub("#.*", "", text))]
    names = [
        name for name in names if _SIMPLE_GLOB.fullmatch(name) and name not in _METADATA_DIRECTORIES
    ]
    # In these tools `*` also matches `/`.
    patterns = (f"./{n.removeprefix('./')}" if "/" in n else f"**/{n}" for n in names)
    return tuple(
        dict.fromkeys(pattern.replace("./*/", "**/").removesuffix("/*") for pattern in patterns)
    )


def _find_mypy(project: Project) -> str:
    """Return the mypy command. Never guess `mypy .`, which aborts on duplicate module names."""
    keys = _read_settings(project, "mypy", "mypy.ini .mypy.ini pyproject.toml setup.cfg")
    if keys is None:
        return ""
    if any(key in keys for key in ("files", "packages", "modules")):
        return "mypy"
    scope = _read_ci_arguments(project, "mypy") or _list_sources(project)
    return " ".join(["mypy", *scope]) if scope else ""


def _read_settings(project: Project, tool: str, files: str) -> Mapping[str, object] | None:
    """Return the settings of `tool` from the first of `files` that configures it."""
    for name in files.split():
        sections = _read_sections(project, tool, name)
        if sections or (name.lstrip(".") == f"{tool}rc" and project.has_file(name)):
            return {key: value for section in sections for key, value in section.items()}
    return None


def _read_sections(project: Project, tool: str, name: str) -> list[Mapping[str, object]]:
    """Return the sections for `tool`.

    Only pylint has several: `[pylint.NAME]`, or any in its rc file.
    """
    if name.endswith(".toml"):
        table = project.read_toml(name, "tool", tool)
        if table is None:
            return []
        return [table, *(value for value in table.values() if isinstance(value, dict))]
    ini = configparser.RawConfigParser(strict=False)
    try:
        ini.read_string(project.read_text(name))
    except configparser.Error:
        return []
    section_names = ini.sections()
    return [
        ini[section]
        for section in section_names
        if name.endswith("rc") or section.partition(".")[0] == tool
    ]


def _list_sources(project: Project) -> list[str]:
    if project.has_file("src/**/*.py"):
        return ["src"]
    packages = sorted(path.parent.name for path in project.directory.glob("*/__init__.py"))
    packages = [name for name in packages if name.isidentifier()]
    packages = [name for name in packages if not _AUXILIARY_PACKAGES.fullmatch(name)]
    return packages or (["*.py"] if project.has_file("*.py") else [])


def _read_ci_scope(project: Project, command: str) -> list[str]:
    return [word for word in _read_ci_arguments(project, command) if project.has_path(word)]


def _read_ci_arguments(project: Project, command: str) -> list[str]:
    """Return the arguments that CI passes to `command`, if they are only paths and flags."""
    files = [*sorted(project.directory.glob(".github/workflows/*.y*ml")), ".gitlab-ci.yml"]
    line = rf"(?m)^[ \t-]*(?:run: +)?(?:\w+ run +|python3? -m +|uvx +)?{command} +([\w ./=-]+)$"
    for file in files:
        for arguments in re.findall(line, project.read_text(str(file))):
            scope = [word for word in arguments.split() if not word.startswith("-")]
            if scope and all(map(project.has_path, scope)) and "--config " not in arguments:
                return list(arguments.split())
    return []
