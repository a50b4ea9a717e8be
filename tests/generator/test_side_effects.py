"""The classifier that decides whether a command line is read-only. No command here is executed."""

import json

import pytest

from claude_hooks.detect import find_side_effect
from claude_hooks.detect.programs import Effect
from support import write_files

WRITE, UNKNOWN, LOCK_FILE, TEST = Effect.WRITE, Effect.UNKNOWN, Effect.LOCK_FILE, Effect.TEST
NO_EMIT = '{"compilerOptions": {"noEmit": true,}} // comment'
REFERENCES = '{"files": [], "references": [{"path": "./app.json"}]}'


def build_package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def build_workspace(script):
    member = json.dumps({"scripts": {"lint": script}})
    return {"package.json": '{"workspaces": ["apps/*"]}', "apps/a/package.json": member}


@pytest.mark.parametrize(
    ("run", "files", "expected"),
    [
        ("ruff check . && python -m mypy src 2>&1 >/dev/null", {}, None),
        ("ruff check --fix", {}, WRITE),
        ("ruff check --add-noqa", {}, WRITE),
        ("ruff check -o report.txt", {}, UNKNOWN),
        ("ruff check", {"pyproject.toml": "[tool.ruff]\nfix = true"}, WRITE),
        ("ruff format", {}, WRITE),
        ("mypy --install-types", {}, WRITE),
        ("eslint . > report.txt", {}, UNKNOWN),
        ("eslint $OPTIONS", {}, UNKNOWN),
        ("eslint a#b --fix", {}, WRITE),
        ("eslint 'a", {}, UNKNOWN),
        ("eslint . --report-unused-disable-directives --ignore-path .gitignore", {}, None),
        ("eslint .\nrm a", {}, UNKNOWN),
        ("rubocop -A", {}, UNKNOWN),
        ("rubocop", {".rubocop": "--autocorrect"}, WRITE),
        ("gofmt -l -w .", {}, WRITE),
        ("golangci-lint run", {".golangci.yml": "issues:\n  fix: true"}, WRITE),
        ("mix credo", {"mix.exs": 'credo: ["ecto.reset", "credo"]'}, UNKNOWN),
        ("tsc", {"tsconfig.json": "{}"}, WRITE),
        ("tsc --noEmit", {}, None),
        ("tsc a.ts", {"tsconfig.json": NO_EMIT}, WRITE),
        ("tsc", {"tsconfig.json": '{"extends": "./base"}', "base.json": NO_EMIT}, None),
        ("tsc -b", {"tsconfig.json": REFERENCES, "app.json": NO_EMIT}, None),
        ("tsc -b", {"tsconfig.json": REFERENCES, "app.json": "{}"}, WRITE),
        ("uv run mypy", {}, LOCK_FILE),
        ("uv run --frozen mypy", {}, None),
        ("uv run --no-sync pytest", {}, TEST),
        ("bundle exec rubocop", {}, LOCK_FILE),
        ("bin/rails test", {}, LOCK_FILE),
        ("dart test", {}, LOCK_FILE),
        ("make lint", {"Makefile": "lint:\n\tmypy\nMakefile: a\n\t./configure"}, UNKNOWN),
        ("flutter analyze", {}, LOCK_FILE),
        ("cargo clippy", {"Cargo.lock": ""}, LOCK_FILE),
        ("cargo clippy --locked -- -D warnings", {"Cargo.lock": ""}, None),
        ("cargo check --locked", {"Cargo.lock": "", "a/build.rs": ""}, Effect.BUILD_SCRIPT),
        ("pre-commit run --files {files}", {}, Effect.HOOKS),
        ("npm run lint", build_package(lint="xo"), None),
        ("npm run lint", {}, UNKNOWN),
        ("npm run lint -- --fix", build_package(lint="xo"), WRITE),
        ("yarn lint --fix", build_package(lint="xo"), WRITE),
        ("pnpm lint", build_package(lint="xo"), LOCK_FILE),
        ("npm run lint", build_package(lint="xo", postlint="jest"), TEST),
        ("npm run lint", build_package(lint="npm run lint"), UNKNOWN),
        ("npm test", build_package(test="jest"), TEST),
        ("run-s l*", build_package(l1="xo", l2="eslint ."), None),
        ("run-s l*", build_package(l1="xo", l2="eslint . --fix"), WRITE),
        ("concurrently -n a,b npm:lint 'xo --fix'", build_package(lint="xo"), WRITE),
        ("npm run lint --workspaces", build_workspace("xo"), None),
        ("npm run lint --workspaces", build_workspace("xo --fix"), WRITE),
        ("bash lint.sh", {"lint.sh": "#!/bin/sh\nset -e\n# it's strict\nmypy a"}, None),
        ("./lint.sh", {"lint.sh": "#!/bin/sh\nblack ."}, WRITE),
        ("bash lint.sh", {}, UNKNOWN),
        ("make lint", {"Makefile": "RUN := python -m\nlint:\n\t@$(RUN) mypy \\\n\t  a"}, None),
        ("make lint", {"Makefile": "lint: fmt\n\tmypy\nfmt:\n\tblack ."}, WRITE),
        ("make lint", {"Makefile": "A = -q\nA += --fix\nlint:\n\truff check $(A)"}, UNKNOWN),
        ("make lint", {"Makefile": "include a.mk\nlint:\n\tmypy"}, UNKNOWN),
        ("make lint", {"Makefile": "A := $(shell touch a)\nlint:\n\tmypy"}, UNKNOWN),
        ("just lint", {"justfile": "lint *args:\n  ruff check {{args}}"}, None),
        ("just lint", {"justfile": "lint a='--fix':\n  ruff check {{a}}"}, WRITE),
        ("just lint", {"justfile": "lint: && t\n  mypy\nt:\n  pytest"}, TEST),
        ("task a", {"Taskfile.yml": "tasks:\n  a:\n    deps: [b]\n  b: black ."}, WRITE),
    ],
)
def test_side_effect(tmp_path, run, files, expected):
    write_files(tmp_path, files)
    assert find_side_effect(run, tmp_path) == (expected and expected.value)


def test_subdirectory_inherits_root_config(tmp_path):
    write_files(tmp_path, {".git/HEAD": "", "ruff.toml": "fix = true", "api/a.py": ""})
    assert find_side_effect("ruff check", tmp_path / "api") == WRITE.value
