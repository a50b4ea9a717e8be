"""Read the recipes of make, just, mise and Task as shell command lines.

A prerequisite becomes a call of the task runner. A construct that is not understood becomes
`UNREADABLE`, or keeps its `$` or `{{`, so the classifier does not accept it.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from .project import Project, to_list, to_mapping

Recipes = dict[str, list[str]]

UNREADABLE = "$unreadable"
_MAX_EXPANSIONS = 5
_MAKE_VARIABLE = re.compile(r"(?m)^(?!\t)(?:.*[ :])??([\w.-]+) *(:*|[?+!])=[ \t]*([^#\n]*)")
_MAKE_RULE = re.compile(r"([^\s:=#][^:=#]*?)\s*::?(?![:=])([^#;=]*)(?:;(.*)|#.*)?")
_JUST_VARIABLE = re.compile(r"""(?m)^(?:export +)?([\w-]+) *:= *(["'])([^"'\n]*)\2 *$""")
_JUST_PARAMETER = r"""([*+]?)\$?([\w-]+)(?:=('[^']*'|"[^"]*"|\w+))?"""
_JUST_RULE = re.compile(
    rf"@?(?P<name>[\w-]+)(?P<parameters>(?: +{_JUST_PARAMETER})*) *:(?!=)(?P<needs>[^#]*)(#.*)?"
)
_INERT_JUST_ATTRIBUTE = re.compile(r"\[(private|no-exit-message|default|(group|doc)\b.*)\]")
_MISE_FILES = ("mise.toml", ".mise.toml", ".config/mise.toml", ".config/mise/config.toml")
_MISE_KEYS = {"run", "depends", "depends_post", "description", "alias", "sources", "quiet", "hide"}
_TASK_KEYS = {"cmds", "cmd", "deps", "desc", "summary", "aliases", "sources", "silent", "internal"}


def read_scripts(project: Project) -> dict[str, str]:
    scripts = to_mapping(project.read_json("package.json").get("scripts"))
    return {name: str(script) for name, script in scripts.items()}


def _read_first_file(project: Project, *names: str) -> str:
    return re.sub(r"\\\n\s*", " ", next(filter(None, map(project.read_text, names)), ""))


def _expand_variables(text: str, reference: str, values: Mapping[str, str]) -> str:
    for _ in range(_MAX_EXPANSIONS):
        text = re.sub(reference, lambda match: values.get(match[1], match[0]), text)
    return text


def _read_make(project: Project) -> Recipes:
    text = _read_first_file(project, "GNUmakefile", "makefile", "Makefile")
    text = re.sub(r"(?ms)^define\s.*?^endef", "", text)
    definitions = _MAKE_VARIABLE.findall(text)
    counts = Counter(name for name, _, _ in definitions)
    values = {name: value.strip() for name, _, value in definitions if counts[name] == 1}
    text = _expand_variables(text, r"\$[({]([\w.-]+)[)}]", {**values, "MAKE": "make"})
    # These run while make parses the file, for every target.
    preamble = re.findall(r"(?m)^(?![\t#]).*?\$[({]shell\s+([^)}\n]*)", text)
    preamble += [value for _, operator, value in definitions if operator == "!"]
    if re.search(r"(?m)^ *([-s]?include\s|\.RECIPEPREFIX|\.ONESHELL)|\$\((eval|file)\s", text):
        preamble.append(UNREADABLE)
    if re.search(r"(?m)^(%|(GNUm|[Mm])akefile) *:", text):  # Rules that make applies implicitly.
        preamble.append(UNREADABLE)
    recipes: Recipes = {}
    targets: list[str] = []
    for line in text.split("\n"):
        commands = [line.lstrip("\t @+-")] if line.startswith("\t") else []
        if rule := _MAKE_RULE.fullmatch(line):
            targets = rule[1].split()
            commands = [f"make {name}" for name in rule[2].replace("|", " ").split()]
            commands += [rule[3].lstrip(" @+-")] if rule[3] else []
        for target in targets:
            recipes.setdefault(target, [*preamble]).extend(filter(None, commands))
    return recipes


def _read_just(project: Project) -> Recipes:
    text = _read_first_file(project, "justfile", "Justfile", ".justfile")
    variables = {name: value for name, _, value in _JUST_VARIABLE.findall(text)}
    is_dynamic = re.search(r"(?m)^(import\b|set +working-directory|\S.*:=.*(`|shell\())", text)
    recipes: Recipes = {}
    commands: list[str] = []
    values, has_attribute = variables, False
    for line in filter(str.strip, text.split("\n")):
        if line[0].isspace():
            command = _expand_variables(line.strip().lstrip("@-"), r"{{ *([\w-]+) *}}", values)
            is_foreign = command.startswith("#!") and not re.search(r"\b(ba)?sh\b", command)
            commands.append(UNREADABLE if is_foreign else command)
        elif line[0] == "[":
            has_attribute |= not _INERT_JUST_ATTRIBUTE.fullmatch(line.strip())
        elif rule := _JUST_RULE.fullmatch(line):
            commands = [UNREADABLE] if is_dynamic or has_attribute else []
            commands += [f"just {name}" for name in rule["needs"].replace("&&", " ").split()]
            parameters = re.findall(_JUST_PARAMETER, rule["parameters"])
            values, has_attribute = dict(variables), False
            for _, name, default in parameters:
                values[name] = f"${default}" if default.isidentifier() else default[1:-1]
            if all(prefix == "*" or default for prefix, _, default in parameters):
                name = rule["name"]  # A duplicate is a variant for another platform.
                recipes[name] = [UNREADABLE] if name in recipes else commands
        elif line[0] != "#":
            commands = []
    for alias, name in re.findall(r"(?m)^alias +([\w-]+) *:= *([\w-]+)", text):
        if name in recipes:
            recipes[alias] = [f"just {name}"]
    return recipes


def _read_mise(project: Project) -> Recipes:
    recipes: Recipes = {}
    for file in (*reversed(_MISE_FILES), "mise.local.toml"):
        config = project.read_toml(file) or {}
        has_hooks = {"hooks", "task_config", "deps", "prepare"} & {*config}
        is_dynamic = has_hooks or re.search(r"exec\(|_\.source", project.read_text(file))
        for name, value in to_mapping(config.get("tasks")).items():
            task = to_mapping(value) or {"run": value}
            dependencies = to_list(task.get("depends")) + to_list(task.get("depends_post"))
            recipes[name] = [UNREADABLE] if is_dynamic or {*task} - _MISE_KEYS else []
            recipes[name] += [f"mise run {dependency}" for dependency in dependencies]
            recipes[name] += map(str, to_list(task.get("run")))
    for directory in ("mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks"):
        for path in project.directory.glob(f"{directory}/*"):
            if path.is_file():  # Its `#MISE` comments can declare dependencies.
                recipes[path.stem] = [UNREADABLE, f"bash {directory}/{path.name}"]
    return recipes


def _read_taskfile(project: Project) -> Recipes:
    names = ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml")
    file = next(filter(project.has_file, names), names[0])
    config = project.read_yaml(file)
    is_dynamic = re.search(r"\bsh:", str([config.get("vars"), config.get("env")]).replace("'", ""))
    recipes: Recipes = {}
    for name, value in to_mapping(config.get("tasks")).items():
        task = to_mapping(value) or {"cmds": value}
        dependencies = [
            dependency if to_mapping(dependency) else {"task": dependency}
            for dependency in to_list(task.get("deps"))
        ]
        recipes[name] = [UNREADABLE] if is_dynamic or {*task} - _TASK_KEYS else []
        for item in (*dependencies, *to_list(task.get("cmds")), *to_list(task.get("cmd"))):
            entry = to_mapping(item) or {"cmd": item}
            command = f"task {entry['task']}" if "task" in entry else entry.get("cmd", UNREADABLE)
            recipes[name].append(str(command))
    return recipes


# Keyed by the command that runs a recipe.
READERS: dict[str, Callable[[Project], Recipes]] = {
    "make": _read_make,
    "just": _read_just,
    "mise run": _read_mise,
    "task": _read_taskfile,
}
