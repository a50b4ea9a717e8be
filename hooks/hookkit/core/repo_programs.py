"""Find programs for formatters and checks alike: in the repo, then on the agent shell's PATH."""

import os
import sys

from hookkit.core import fastjson, git, globs, paths, process

_BIN_DIRECTORIES = (
    "node_modules/.bin",
    ".venv/bin",
    "venv/bin",
    ".venv/Scripts",
    "venv/Scripts",
    ".fvm/flutter_sdk/bin",
)
_SETUP_TIMEOUT = 10
_PRINT_VARIABLES = "import json, os; print(); print(json.dumps(dict(os.environ)))"


class ProgramEnvironment:
    """The environment of a program that is started for `directory`, which is in `root`.

    `setup_files` is the path of the scripts that set up the agent's shell. Its last component may
    be a glob.
    """

    def __init__(self, project: str, root: str, directory: str, setup_files: str = "") -> None:
        self.bin_directories = _list_bin_directories(project, root, directory)
        self._root = root
        self._scripts = _list_scripts(setup_files)
        self._variables: dict[str, str] | None = None

    def build_shell(self, script: str, arguments: list[str]) -> tuple[list[str], dict[str, str]]:
        """Return the argv, and the added variables, that run `script` after the setup scripts."""
        variables = self._build_base_variables()
        if not self._scripts:
            return process.build_shell_argv(script, arguments), variables
        steps = ["hookkit_cwd=$PWD"]
        for index, file in enumerate(self._scripts):
            variables[f"HOOKKIT_SETUP_{index}"] = file
            steps.append(f'. "$HOOKKIT_SETUP_{index}" >/dev/null 2>&1')
        # The repo's programs stay first. `cd` converts a Windows path to the shell's form.
        for index, directory in enumerate(reversed(self.bin_directories)):
            variables[f"HOOKKIT_BIN_{index}"] = directory
            steps.append(f'cd "$HOOKKIT_BIN_{index}" && PATH="$PWD:$PATH"')
        return process.build_shell_argv(
            "; ".join([*steps, 'cd "$hookkit_cwd"', script]), arguments
        ), variables

    def get_variables(self) -> dict[str, str]:
        """Return the variables that the shell exports, for a program started without a shell."""
        if self._variables is None:
            self._variables = self._build_base_variables()
            if self._scripts:
                self._variables.update(self._read_shell_variables())
        return self._variables

    def find_program(self, name: str) -> str | None:
        return process.find_program(name, self.get_variables()["PATH"].split(os.pathsep))

    def _build_base_variables(self) -> dict[str, str]:
        return {"PATH": os.pathsep.join([*self.bin_directories, os.environ.get("PATH", "")])}

    def _read_shell_variables(self) -> dict[str, str]:
        """Return {} if a setup script exits the shell or exceeds the timeout."""
        command = [sys.executable, "-I", "-S", "-c", _PRINT_VARIABLES]
        argv, variables = self.build_shell('exec "$@"', command)
        child = process.ChildProcess(argv, paths.to_native_path(self._root), environment=variables)
        output = child.wait(_SETUP_TIMEOUT).stdout.get_bytes().splitlines()
        return dict(fastjson.loads(output[-1])) if child.exit_code == 0 and output else {}


def _list_bin_directories(project: str, root: str, directory: str) -> list[str]:
    """A new worktree has no dependencies installed, so the main checkout's come last."""
    worktree_root, project = git.find_worktree_root(root) or root, paths.to_posix_path(project)
    parents = [
        path
        for path in paths.list_ancestors(directory)
        if paths.get_relative_path(path, worktree_root) is not None
    ]
    relative = paths.get_relative_path(directory, root) or "."
    main_ancestors = paths.list_ancestors(paths.normalize_path(paths.join(project, relative)))
    parents += [
        path for path in main_ancestors if paths.get_relative_path(path, project) is not None
    ]
    candidates = (
        f"{parent}/{name}" for parent in dict.fromkeys(parents) for name in _BIN_DIRECTORIES
    )
    return [paths.to_native_path(path) for path in candidates if paths.is_directory(path)]


def _list_scripts(setup_files: str) -> list[str]:
    """Empty scripts are omitted, so that no shell starts for them."""
    directory, _, pattern = setup_files.rpartition("/")
    if not directory or not paths.is_directory(directory):
        return []
    names = sorted(
        name
        for name in os.listdir(paths.to_native_path(directory))
        if globs.match_glob(pattern, name)
    )
    scripts = [
        paths.to_native_path(f"{directory}/{n}")
        for n in names
        if paths.read_text_prefix(f"{directory}/{n}", 1)
    ]
    return scripts if scripts and process.has_posix_shell() else []
