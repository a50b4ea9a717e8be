"""Which lines of a file are formatted under `auto`, tested with real formatters."""

import time

import pytest

from support import commit_all, require_tools, run_git_command, write_files

LEGACY = "x=1\n\n\ndef f():\n    return 1  # A remark.\n"
FORMATTED = LEGACY.replace("x=1", "x = 1")


@pytest.fixture
def project(create_project):
    require_tools("ruff", "gofmt", "prettier", "clang-format")
    project = create_project(formatters="auto")
    config = {"ruff.toml": "", "go.mod": "", ".prettierrc": "{}", ".clang-format": "{}"}
    write_files(
        project.root, {**config, "legacy.py": LEGACY, "clean.py": FORMATTED, "golden.json": "{}\n"}
    )
    commit_all(project.root)
    time.sleep(0.02)
    return project


def read_text(project, name):
    return (project.root / name).read_bytes().decode()


def apply_edit(project, name, before, old, new, file_content=None, has_original=True):
    """Make an edit, and send the payload that the client would."""
    write_files(project.root, {name: file_content or before.replace(old, new)})
    arguments = {"file_path": project.root / name, "old_string": old, "new_string": new}
    response = {"originalFile": before.replace("\r\n", "\n")} if has_original else {}
    project.send_hook_event(
        "PostToolUse", tool_name="Edit", tool_input=arguments, tool_response=response
    )
    return read_text(project, name)


@pytest.mark.parametrize("has_original", [True, False], ids=["with the old content", "without it"])
def test_only_edited_lines_of_legacy_file_are_formatted(project, has_original):
    actual = apply_edit(
        project, "a.py", LEGACY, "return 1", "return [1,2]", has_original=has_original
    )
    assert actual == LEGACY.replace("return 1", "return [1, 2]")


def test_well_formatted_file_is_formatted_entirely(project):
    before = "package a\n\ntype T struct {\n\tA int\n}\n"
    actual = apply_edit(project, "a.go", before, "}", "\tLonger int\n}")
    assert actual == "package a\n\ntype T struct {\n\tA      int\n\tLonger int\n}\n"


def test_formatter_without_range_support_skips_legacy_file(project):
    before = "package a\n\nvar a=1\nvar b = 2\n"
    assert apply_edit(project, "a.go", before, "b = 2", "b=3") == before.replace("b = 2", "b=3")


def test_comment_in_legacy_header_changes_no_other_line(project):
    before = "#include <z.h>\n#include <a.h>\n\nint  a ( ) {return 1;}\n"
    for old in ("#include <a.h>", "int  a"):
        new = "// A note.\n" + old
        assert apply_edit(project, "a.h", before, old, new) == before.replace(old, new)


def test_result_that_exceeds_range_is_discarded(project):
    before = "x=1\ncall(a,\n     b,\n     c)\n"
    assert apply_edit(project, "a.py", before, "b,", "B,") == before.replace("b,", "B,")


def test_crlf_and_byte_order_mark_are_preserved(project):
    actual = apply_edit(project, "a.ts", "\ufefflet a = 1;\r\nlet b = 2;\r\n", "b = 2", "b=3")
    assert actual == "\ufefflet a = 1;\r\nlet b = 3;\r\n"


def test_concurrently_saved_lines_are_not_formatted(project):
    file_content = FORMATTED.replace("x = 1", "x=2") + "\n\nmine=1\n"
    actual = apply_edit(project, "a.py", FORMATTED, "x = 1", "x=2", file_content)
    assert actual == file_content.replace("x=2", "x = 2")
    project.send_stop()
    assert read_text(project, "a.py") == actual


def test_edit_with_syntax_error_is_formatted_after_fix(project):
    broken = apply_edit(project, "a.py", LEGACY, "def f():", "def f( a ):\n    y=(")
    actual = apply_edit(project, "a.py", broken, "y=(", "y=2")
    assert actual == LEGACY.replace("def f():", "def f(a):\n    y = 2")


def test_deferred_formatting_changes_only_edited_lines(project):
    project.update_policy("format", at="stop")
    project.start_session()
    after_first_edit = apply_edit(project, "legacy.py", LEGACY, "return 1", "return [1,2]")
    apply_edit(project, "legacy.py", after_first_edit, "def f():", "def f( a ):")
    project.send_stop()
    assert read_text(project, "legacy.py") == "x=1\n\n\ndef f(a):\n    return [1, 2]  # A remark.\n"


def test_previous_version_comes_from_git_when_payload_omits_it(project):
    write_files(project.root, {"legacy.py": LEGACY + "\n\ny=2\n", "new.py": LEGACY})
    for name in ("legacy.py", "new.py"):
        project.report_edit(name, tool_response={})
    assert [read_text(project, n) for n in ("legacy.py", "new.py")] == [
        LEGACY + "\n\ny = 2\n",
        FORMATTED,
    ]


def test_explicit_formatter_formats_entire_file(project):
    project.update_policy("format", formatters=["auto", "ruff"])
    assert apply_edit(project, "a.py", LEGACY, "1\n\n", "2\n\n") == FORMATTED.replace(
        "x = 1", "x = 2"
    )


def test_shell_changes_are_formatted_only_in_new_and_well_formatted_files(project):
    project.start_session()
    files = {"legacy.py": LEGACY + "y=2\n", "clean.py": FORMATTED + "y=2\n", "new.py": "y=2\n"}
    with project.agent_call():
        write_files(project.root, files)
        run_git_command(project.root, "add", "new.py")
    project.send_stop()
    assert [read_text(project, n) for n in files] == [
        LEGACY + "y=2\n",
        FORMATTED + "\n\ny = 2\n",
        "y = 2\n",
    ]


def test_copied_or_renamed_file_is_not_treated_as_new(project):
    project.start_session()
    with project.agent_call():
        (project.root / "legacy.py").unlink()
    files = {"copy.py": LEGACY, "renamed.py": LEGACY + "# A note.\n"}
    with project.agent_call():
        write_files(project.root, files)
    project.send_stop()
    assert {name: read_text(project, name) for name in files} == files


def test_renamed_and_modified_uncommitted_file_is_not_treated_as_new(project):
    write_files(project.root, {"draft.py": LEGACY + "y=2\n"})
    project.start_session()
    with project.agent_call():
        (project.root / "draft.py").unlink()
        write_files(project.root, {"renamed.py": LEGACY + "y=3\n"})
    project.send_stop()
    assert read_text(project, "renamed.py") == LEGACY + "y=3\n"


@pytest.mark.parametrize("added", ["", "z = 3\n"], ids=["as merged", "changed further"])
def test_user_lines_merged_by_stash_pop_are_not_formatted(project, added):
    write_files(project.root, {"clean.py": FORMATTED + "y=2\n"})
    run_git_command(project.root, "stash")
    write_files(project.root, {"clean.py": FORMATTED.replace("x = 1", "x = 5")})
    commit_all(project.root)
    project.start_session()
    time.sleep(0.02)
    with project.agent_call():
        run_git_command(project.root, "stash", "pop")
    expected = read_text(project, "clean.py") + added
    with project.agent_call():
        write_files(project.root, {"clean.py": expected, "new.py": "y=2\n"})
    project.send_stop()
    assert "y=2" in expected
    assert (read_text(project, "clean.py"), read_text(project, "new.py")) == (expected, "y = 2\n")


@pytest.mark.parametrize("formatters", ["auto", "prettier"])
def test_regenerated_data_passes_its_check(create_project, formatters):
    require_tools("prettier")
    check = "sh gen.sh | cmp - golden.json"
    project = create_project(formatters=formatters, stop_commands=check)
    generator = "echo '{\"a\":[1,2]}'"
    write_files(project.root, {".prettierrc": "{}", "golden.json": "{}\n", "gen.sh": generator})
    commit_all(project.root)
    project.start_session()
    with project.agent_call():
        write_files(project.root, {"golden.json": '{"a":[1,2]}\n'})
    assert project.send_stop().returncode == 0
    assert read_text(project, "golden.json") == '{"a":[1,2]}\n'


def test_regenerated_source_is_not_formatted_again(project):
    project.start_session()
    for expected in ("a = 1\n", "a=1\n"):
        with project.agent_call():
            write_files(project.root, {"api.py": "a=1\n"})
        project.send_stop()
        assert read_text(project, "api.py") == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.py", None, "because it is new"),
        ("a.py", FORMATTED, "leaves it alone as it is now"),
        ("a.py", LEGACY, "only the agent's lines"),
        ("a.go", "package  a\n", "left as it is"),
        ("a.py", "(", "fails on the file"),
        ("a.md", "<<<<<<< a\n=======\n>>>>>>> b\n", "conflict"),
    ],
)
def test_explain_reports_formatting_extent(project, name, content, expected):
    write_files(project.root, {name: content} if content else {})
    assert expected in project.run_cli("explain", "--file", name).stdout
    assert not content or read_text(project, name) == content


def test_stray_carriage_return_in_string_is_preserved(project):
    content = 'a="""x\r\r\ny"""\n'
    write_files(project.root, {"a.py": content})
    project.report_edit("a.py")
    assert read_text(project, "a.py") == content
