"""Candidates from a package.json."""

import re

from .project import JS_SUFFIXES, KINDS_BY_NAME, Candidate, Language, Project, to_list, to_mapping
from .recipes import read_scripts
from .tasks import remove_fixing_flags
lazy from .classifier import PACKAGE_MANAGERS, list_workspace_globs

_MANAGERS_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_LINTER = re.compile(r"(eslint|oxlint|biome (?:lint|check|ci))((?: +[\w./=-]+)*)")
_CONFIGS = {
    "eslint": ("eslint.config.*",),
    "biome lint": ("biome.json*",),
    "oxlint": (".oxlintrc.json*", "oxlint.config.*"),
}
_PRESERVED_OPTION = re.compile(
    r"--(max-warnings=\d+|quiet|report-unused-disable-directives|error-on-warnings"
    r"|deny-warnings|type-aware|[a-z0-9-]+-plugin)"
)
_DROPPED_OPTIONS = (
    "--fix",
    "--write",
    "--unsafe",
    "--apply",
    "--apply-unsafe",
    "--cache",
    "--no-errors-on-unmatched",
    "--no-error-on-unmatched-pattern",
    "--files-ignore-unknown=true",
)
_SOURCES = f"*.{{{JS_SUFFIXES}}}"
_BIOME_SOURCES = _SOURCES.replace("}", ",json,jsonc,css}")


def find_candidates(project: Project) -> list[Candidate]:
    scripts = read_scripts(project)
    candidates = []
    for name, kind in KINDS_BY_NAME.items():
        if name not in scripts:
            continue
        run = f"{_find_manager(project)} run {name}"
        if scripts.keys() & {f"pre{name}", f"post{name}"}:
            candidates.append(Candidate(run, kind))
        elif linter := _build_file_linter(project, scripts[name]):
            candidates.append(linter)
        elif _uses_yarn_berry(project):  # Its programs may be on PATH only inside a script.
            candidates.append(Candidate(run, kind))
        else:
            candidates.append(Candidate(remove_fixing_flags(run, [scripts[name]], project), kind))
    if project.read_json("package.json") and not {"lint", "check"} & scripts.keys():
        commands = [command for command, configs in _CONFIGS.items() if project.has_file(*configs)]
        candidates[:0] = filter(
            None, (_build_file_linter(project, command) for command in commands)
        )
    members = list_workspace_globs(project)
    return [
        candidate._replace(language=Language.JAVASCRIPT, members=members)
        for candidate in candidates
    ]


def _uses_yarn_berry(project: Project) -> bool:
    """Yarn 2 and later may install no node_modules/.bin."""
    return project.inherits_file(".yarnrc.yml")


def _build_file_linter(project: Project, script: str) -> Candidate | None:
    """Return the equivalent linter call for `{files}`, if every word of `script` is recognised."""
    match = _LINTER.fullmatch(re.sub(r"--max-warnings +", "--max-warnings=", script))
    if not match:
        return None
    words = [word for word in match[2].split() if word not in _DROPPED_OPTIONS]
    options = [word for word in words if _PRESERVED_OPTION.fullmatch(word)]
    scope = [word for word in words if word not in options]
    if not all(map(project.has_path, scope)):
        return None
    tool = match[1].split()[0]
    if tool == "biome":
        option, names = "--no-errors-on-unmatched", _BIOME_SOURCES
    elif tool == "oxlint":
        # From 1.60 it fails when all of its files are ignored. Before, it lacks this option.
        is_older = (0,) < _get_version(project, "oxlint") < (1, 60)
        option, names = "" if is_older else "--no-error-on-unmatched-pattern", _SOURCES
    elif project.inherits_file("eslint.config.*"):
        option, names = "--no-warn-ignored", _SOURCES
    else:  # With an .eslintrc, eslint lints any file that is named, even one it cannot parse.
        return None
    prefix = "yarn run " if _uses_yarn_berry(project) else ""
    run = prefix + " ".join(filter(None, [match[1], *options, option, "{files}"]))
    return Candidate(run, "lint", when=project.build_patterns(scope, names))


def _get_version(project: Project, name: str) -> tuple[int, ...]:
    """Return the installed version, else the declared one. It is empty if unknown."""
    ancestors = project.list_ancestors()
    texts = [p.read_json(f"node_modules/{name}/package.json").get("version") for p in ancestors]
    for package in (ancestor.read_json("package.json") for ancestor in ancestors):
        texts += [to_mapping(package.get(k)).get(name) for k in ("devDependencies", "dependencies")]
    return tuple(map(int, re.findall(r"\d+", str(next(filter(None, texts), "")))[:2]))


def _find_manager(project: Project) -> str:
    for ancestor in project.list_ancestors():
        package = ancestor.read_json("package.json")
        engines = to_list(to_mapping(package.get("devEngines")).get("packageManager"))
        names = [str(package.get("packageManager", "")).partition("@")[0]]
        names += [str(to_mapping(engine).get("name")) for engine in engines]
        names += [
            manager for file, manager in _MANAGERS_BY_LOCK_FILE.items() if ancestor.has_file(file)
        ]
        if supported := [name for name in names if name in PACKAGE_MANAGERS]:
            return supported[0]
    return "npm"
