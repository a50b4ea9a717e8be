"""The template's source and commit, in lock.json and in `hookkit --version`."""

import pytest

from claude_hooks.provenance import sanitize_url
from claude_hooks.template import Template
from support import (
    Project,
    commit_all,
    copy_template,
    regenerate_project,
    run_git_command,
    snapshot_directory,
)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://example.com/a/b.git", "https://example.com/a/b.git"),
        ("https://token@example.com:8443/a?key=1#b", "https://example.com:8443/a"),
        ("https://git:p@ss@example.com/a", "https://example.com/a"),
        ("https://name:12/ss@example.com/a", ""),
        ("git@example.com:a/b.git", "git@example.com:a/b.git"),
        ("ssh://git@example.com/a", "ssh://git@example.com/a"),
        ("/srv/template", ""),
        ("../template", ""),
        ("file:///srv/template", ""),
        ("C:/template", ""),
    ],
)
def test_source_has_no_credential_or_local_path(url, expected):
    assert sanitize_url(url) == expected


def test_version_names_the_commit_that_last_changed_the_output(tmp_path):
    template, project = copy_template(tmp_path / "template"), Project(tmp_path / "repo")
    commit_all(template)
    run_git_command(template, "remote", "add", "origin", "https://token@example.com/hooks.git")
    project.root.mkdir()

    def generate_and_check_version(*answers):
        assert regenerate_project(project.root, *answers, template=template).returncode == 0
        version, *lines = project.run_cli("--version").stdout.splitlines()
        assert version == f"hookkit {Template(template).version}"
        assert lines == [
            "template source: https://example.com/hooks.git",
            f"template commit: {run_git_command(template, 'rev-parse', 'HEAD').strip()}",
        ]

    generate_and_check_version("guards=git")
    before = snapshot_directory(project.root)
    (template / "NOTES.md").write_text("A change that has no effect on the output.\n")
    commit_all(template)
    assert "already up to date" in regenerate_project(project.root, template=template).stdout
    assert snapshot_directory(project.root) == before
    generate_and_check_version("guards=rm_rf")
