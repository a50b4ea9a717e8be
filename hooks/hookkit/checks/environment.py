"""Start a check's shell so that it resolves the same programs as the agent's shell."""

import os
lazy from pathlib import Path

from hookkit.core import paths, process
from hookkit.core.repo_programs import ProgramEnvironment


class CheckEnvironment:
    def __init__(self, project: str, root: str, setup_files: str = "") -> None:
        self.root = root  # The project directory in the worktree being checked.
        self.project = project
        self._setup_files = setup_files  # A path whose last component may be a glob.

    def get_directory(self, cwd: str) -> str:
        return os.path.join(paths.to_native_path(self.root), cwd)

    def start_process(
        self, script: str, cwd: str, arguments: list[str], max_output_bytes: int
    ) -> process.ChildProcess:
        directory = paths.normalize_path(paths.join(self.root, cwd or "."))
        programs = ProgramEnvironment(self.project, self.root, directory, self._setup_files)
        argv, variables = programs.build_shell(script, arguments)
        if sources := self._find_editable_sources(programs.bin_directories):
            inherited = os.environ.get("PYTHONPATH", "")
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*sources, inherited]))
        return process.ChildProcess(
            argv, self.get_directory(cwd), max_output_bytes=max_output_bytes, environment=variables
        )

    def _find_editable_sources(self, bin_directories: list[str]) -> list[str]:
        """Map the editable installs of the main checkout's virtualenv to this worktree."""
        project = paths.to_posix_path(self.project)
        if self.root == project:
            return []
        virtualenvs = dict.fromkeys(Path(directory).parent for directory in bin_directories)
        patterns = ("lib/*/site-packages/*.pth", "Lib/site-packages/*.pth")
        files = [
            file
            for virtualenv in virtualenvs
            for name in patterns
            for file in virtualenv.glob(name)
        ]
        lines = [
            line
            for file in files
            for line in paths.read_text_prefix(paths.to_posix_path(str(file))).split("\n")
        ]
        directories = [paths.to_posix_path(line.strip()) for line in lines if os.path.isabs(line)]
        relative_paths = [
            paths.get_relative_path(path, project)
            for path in directories
            if paths.get_relative_path(path, self.root) is None
        ]
        return [
            paths.to_native_path(f"{self.root}/{name}")
            for name in relative_paths
            if name is not None
        ]
