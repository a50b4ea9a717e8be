"""Generate projects with the template of an earlier release, taken from the git history."""

import shutil

from support import ROOT, Project, run_cookiecutter, run_process, skip_unavailable

RELEASE_1, RELEASE_2 = "4ff983a", "41fa277"


def generate_released_project(commit, directory, answers):
    archive, template = directory / "template.tar", directory / "template"
    if run_process("git", "archive", "-o", archive, commit, cwd=ROOT).returncode:
        skip_unavailable(f"the history lacks commit {commit}")
    shutil.unpack_archive(archive, template)
    arguments = [f"{key}={value}" for key, value in answers.items()]
    result = run_cookiecutter(
        directory, "--no-input", *arguments, template=template, cache_probes=False
    )
    assert result.returncode == 0, result.stderr
    return Project(directory / "my-project")
