"""Content that is never formatted, and files that the repo's format command skips."""

import pytest

from hookkit.formatting import registry
from hookkit.formatting.exclusions import find_content_exclusion
from support import commit_all, require_tools, run_git_command, run_process, write_files
from support.formatting import is_excluded, run_formatter

CONFLICT, TAGS, ENCODING = "conflict markers", "template tags", "not UTF-8"
HELM = "replicas:   {{ .Values.replicas }}\n"
MERGE = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.md", MERGE, CONFLICT),
        ("a.md", "a\r\n=======\r\nb\r\n>>>>>>> topic\r\n", CONFLICT),
        ("a.md", "\ufeff<<<<<<<\na\n", CONFLICT),
        ("a.md", "Heading\n=======\n\nSee `<<<<<<< HEAD`.\n", None),
        ("a.md", "café".encode("latin-1"), ENCODING),
        ("a.md", "text".encode("utf-16"), ENCODING),
        ("a.md", "text".encode("utf-16-le"), ENCODING),
        ("a.md", "\ufeffcafé", None),
        ("a.yaml", HELM, TAGS),
        ("a.yaml", "{% if a %}\nb: 1\n{% endif %}\n", TAGS),
        ("a.yml", "a: <%= b %>\n", TAGS),
        ("a.yml", 'a: "{{ include "b" . }}"\n', TAGS),
        ("a.yml", "a: it's {{ b }}\n", TAGS),
        ("a.yml", "- a: |\n    text\n  b: {{ c }}\n", TAGS),
        ("a.yml", "a: ${{ github.sha }}\n", None),
        ("a.yml", "a: \"{{ b }}\"\nc: ['it''s {{ d }}'] # {{ e }}\n", None),
        ("a.yml", "a: |\n  docker ps --format {{.ID}}\nb: {c: {d: 1}}\n", None),
        ("a.json", '{"a": {{ b }}}', TAGS),
        ("a.json", '{"a": "\\"{{ b }}"}', None),
        ("a.html", "{% if a %}<p>{% endif %}", TAGS),
        ("a.html", "{{ range .Pages }}<p>{{ end }}", TAGS),
        ("a.html", '<p>{{ _("a b") }}</p>', TAGS),
        ("a.html", "<p>{{ a | b }}</p>", None),
        ("a.component.html", "<p>{{ 'a' | translate }}</p>", None),
        ("a.vue", "<template>{{ $t('a') }}</template>", None),
        ("a.md", "{% include a_b.html %}", TAGS),
        ("a.md", f"```yaml\n{HELM}```\n", TAGS),
        ("a.md", "`{{ a }}`\n\n```jinja\n{% a %}\n```\n", None),
        ("a.jsx", "<a style={{ b: 1 }} />", None),
    ],
)
def test_unsafe_content_has_exclusion_reason(name, content, reason):
    content = content if isinstance(content, bytes) else content.encode()
    assert (
        find_content_exclusion(registry.load_formatter("prettier"), f"/{name}", content) == reason
    )


def test_explicit_formatter_skips_unsafe_content(create_project):
    require_tools("prettier")
    project = create_project(formatters="prettier")
    files = {
        "merge.md": MERGE.encode(),
        "helm.yaml": HELM.encode(),
        "latin.yaml": "a:   café\n".encode("latin-1"),
        "wide.yaml": "a:   b\n".encode("utf-16"),
    }
    write_files(project.root, {**files, "plain.yaml": "a:   b\n"})
    for name in (*files, "plain.yaml"):
        project.report_edit(name)
    assert {name: (project.root / name).read_bytes() for name in files} == files
    assert (project.root / "plain.yaml").read_text() == "a: b\n"


LIB = """\
pub(crate) mod a;
#[rustfmt::skip]
mod skipped;
#[rustfmt::skip] pub mod same_line;
// mod commented;
#[cfg(any(
    unix,
    windows
))]
#[path = "elsewhere/moved.rs"]
mod renamed;
mod inline {
    mod inner;
}
cfg_if::cfg_if! {
    if #[cfg(unix)] {
        mod chosen;
    }
}
other! {
    mod hidden;
}
mod r#type;
"""
CRATE = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
    '[[bin]]\nname = "t"\npath = "tool/t.rs"\n',
    "src/lib.rs": LIB,
    "src/a.rs": "mod b;\n",
    "src/skipped.rs": "mod below;\n",
    "tests/it.rs": "mod common;\n",
    "tests/fixture/Cargo.toml": '[package]\nname = "f"\nversion = "0.1.0"\n',
}
RUST_FILES = """build src/a/b src/skipped/below src/same_line src/commented src/elsewhere/moved
src/inline/inner src/chosen src/hidden src/type src/orphan src/bin/x examples/e/main tool/t
tests/common/mod tests/ui/bad tests/fixture/src/lib"""
GO_FILES = "a x/a x/testdata/a _x/a .x/a x/_a"
RUFF = {
    "ruff.toml": 'extend = "base.toml"\n[format]\nexclude = ["src/raw/*"]\n',
    "base.toml": 'include = ["src/**/[ab].py"]\nextend-exclude = ["src/old"]\n',
    "src/old/ruff.toml": "",
}
BIOME = {
    "biome.jsonc": '{"extends": ["./base.json"], /* a */\n'
    '"formatter": {"includes": ["**", "!**/raw",]}}',
    "base.json": '{"files": {"includes": ["**", "!out", "!**/*.gen.js"]}}',
}
TAPLO = {"taplo.toml": 'include = ["x/**/*.toml"]\nexclude = ["x/out/*"]\n'}
STYLUA = {"stylua.toml": "", ".styluaignore": "*.gen.lua\n", "x/.styluaignore": "b.lua\n"}
# The config, the file stems, their suffix, unformatted text, and the repo's format command.
REPOS = {
    "rustfmt": (CRATE, RUST_FILES, ".rs", "fn  f() {}\n", "cargo fmt"),
    "gofmt": ({"go.mod": "module a\n"}, GO_FILES, ".go", "package  a\n", "go fmt ./..."),
    "ruff": (RUFF, "a src/a src/x/b src/c src/old/a src/raw/a", ".py", "a=1\n", "ruff format"),
    "biome": (BIOME, "a out/a x/out/a x/raw/a x/a.gen", ".js", "a( )\n", "biome format --write"),
    "taplo": (TAPLO, "a x/a x/y/a x/out/a x/out/y/a", ".toml", "a=1\n", "taplo fmt"),
    "stylua": (STYLUA, "b x/a x/b x/a.gen", ".lua", "a=1\n", "stylua ."),
    "clang-format": (
        {".clang-format": "{}", ".clang-format-ignore": "# A\nout/*\nx/**/b.c\n"},
        "a out/a out/y/a x/y/b",
        ".c",
        "int  a;\n",
        "clang-format -i a.c out/a.c out/y/a.c x/y/b.c",
    ),
}


@pytest.mark.parametrize("tool", REPOS)
def test_changed_files_match_repo_format_command(tmp_path, tool):
    config, stems, suffix, unformatted, command = REPOS[tool]
    require_tools(tool, command.split()[0])
    names = [stem + suffix for stem in stems.split()]
    write_files(tmp_path, {**config, **dict.fromkeys(names, unformatted)})
    run_git_command(tmp_path, "init", "-q")
    commit_all(tmp_path)
    changed_by_hook = {
        name for name in names if run_formatter(tool, tmp_path, name, unformatted) != unformatted
    }
    completed_process = run_process(*command.split(), cwd=tmp_path)
    assert completed_process.returncode == 0, completed_process.stderr
    assert changed_by_hook == {
        name for name in names if (tmp_path / name).read_text() != unformatted
    }
    assert set() < changed_by_hook < set(names)


def test_new_undeclared_rust_module_is_formatted(tmp_path):
    write_files(tmp_path, {**CRATE, "rustfmt.toml": 'ignore = ["src/raw"]'})
    run_git_command(tmp_path, "init", "-q")
    commit_all(tmp_path)
    names = ["src/new.rs", "src/skipped/new.rs", "src/raw/new.rs", "tests/ui/new.rs"]
    write_files(tmp_path, dict.fromkeys(names, ""))
    assert [name for name in names if not is_excluded("rustfmt", tmp_path, name)] == ["src/new.rs"]


@pytest.mark.parametrize("program", ["prettier", "prettier-2", "oxfmt"])
def test_nested_ignore_file_does_not_shadow_root_ignore_file(tmp_path, program):
    config = {"x/.prettierrc": "{}", "x/.oxfmtrc.json": "{}"}
    write_files(
        tmp_path, {**config, ".prettierignore": "far.js\n", "x/.prettierignore": "near.js\n"}
    )
    results = [
        run_formatter(program.partition("-")[0], tmp_path, name, "a( )\n", program=program)
        for name in ("x/far.js", "x/near.js", "x/a.js")
    ]
    assert results == ["a( )\n", "a( )\n", "a();\n"]
