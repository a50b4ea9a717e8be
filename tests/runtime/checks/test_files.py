"""Tests of the `{files}` placeholder in a check."""

import json

import pytest

from support import commit_all, write_files

RECORD_ARGUMENTS_COMMAND = (
    'printf \'%s\\0\' {files} >> "$HOME_OF_LIST"; echo >> "$HOME_OF_LIST.runs"'
)


@pytest.fixture
def project(create_project):
    project = create_project(stop_commands="true")
    write_files(project.root, {"web/old.js": "", "web/gone.js": "", "shared/old.js": ""})
    return project


def get_check_arguments(project, files, **check):
    arguments_file = project.root.parent / "list"
    project.update_policy("stop", checks=[{"run": RECORD_ARGUMENTS_COMMAND, **check}])
    commit_all(project.root)
    project.start_session()
    with project.agent_call():
        write_files(project.root, files)
        (project.root / "web/gone.js").unlink()
    assert project.send_stop(env={"HOME_OF_LIST": str(arguments_file)}).stdout == ""
    return arguments_file.read_text().split("\0")[:-1] if arguments_file.exists() else None


def test_placeholder_expands_to_matching_changed_files_relative_to_cwd(project):
    files = dict.fromkeys(["web/new.js", "shared/old.js", "web/a.md"], "1")
    assert get_check_arguments(project, files, when="*.js", cwd="web") == [
        "../shared/old.js",
        "new.js",
    ]


def test_special_file_names_are_passed_literally(project):
    names = ["$(touch x)", "*", "a b", "a\nb", "it's", "{files}", "\u00e9"]
    arguments = get_check_arguments(project, dict.fromkeys([*names, "--fix", "@args"], "1"))
    assert sorted(arguments) == sorted([*names, "./--fix", "./@args"])


def test_check_is_skipped_when_no_files_match(project):
    assert get_check_arguments(project, {"a.md": "1"}, when="*.js") is None


def test_long_file_list_is_split_into_batches(project):
    files = {f"web/{number:04}{'x' * 100}.js": "1" for number in range(1500)}
    assert get_check_arguments(project, files) == list(files)
    assert 1 < len((project.root.parent / "list.runs").read_text()) < 6


def test_stop_checks_changed_files_but_cli_checks_all_files(project):
    write_files(project.root, {"web/old.js": "bad"})
    project.update_policy("stop", checks=[{"run": '! grep -l bad "{files}"', "when": "*.js"}])
    commit_all(project.root)
    assert json.loads(project.run_cli("check").stderr)["results"][0]["stdout"] == "web/old.js"
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"web/new.js": "fine"})
    assert project.send_stop().stdout == ""
    with project.agent_call():
        write_files(project.root, {"web/new.js": "bad"})
    assert [project.send_stop(is_retry=is_retry).returncode for is_retry in (False, True)] == [2, 2]


def test_placeholder_expands_outside_git_repository(project):
    project.update_policy("stop", checks=[{"run": "echo {files}; false", "when": "*.js"}])
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"web/new.js": "", "node_modules/a.js": ""})
    assert json.loads(project.send_stop().stderr)["results"][0]["stdout"] == "web/new.js"


def test_placeholder_inside_quoted_string_is_rejected(project):
    process = project.run_cli("check", "sh -c 'lint {files}'")
    assert process.returncode != 0
    assert "outside the quotes" in process.stderr
