"""The table of path patterns in docs/policy.md."""

import pytest

from hookkit.core.patterns import MatchScope, PathPatterns

BASE_DIRECTORIES = {".": ["/work/app"], "~": ["/home/me"], "$TMPDIR": ["/tmp"], "/": ["/"]}


@pytest.mark.parametrize(
    ("patterns", "selected", "unmatched"),
    [
        (["*.lock"], "a/b/uv.lock", "a/lock"),
        (["vendor/"], "a/vendor/b.go", "a/vendored/b.go"),
        (["./dist"], "dist/a", "web/dist/a"),
        (["/dist"], "dist/a", "web/dist/a"),
        (["web/dist"], "web/dist/a", "a/web/dist"),
        (["src/**/*.sql"], "src/a/b/c.sql", "lib/c.sql"),
        (["*.{ts,tsx}"], "a.tsx", "a.js"),
        (["docs", "!*.md"], "docs/a.txt", "docs/a.md"),
        (["docs", "!*.md", "index.md"], "docs/index.md", "docs/a.md"),
    ],
)
def test_patterns_select_project_relative_paths(patterns, selected, unmatched):
    assert [PathPatterns(patterns).matches_relative_path(p) for p in (selected, unmatched)] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("pattern", "scope", "matched", "unmatched"),
    [
        (".env", MatchScope.CONTENTS, "/elsewhere/.env", "/elsewhere/env"),
        (".env", MatchScope.PROJECT_CONTENTS, "/work/app/a/.env", "/elsewhere/.env"),
        ("./**/.build", MatchScope.CONTENTS, "/work/app/a/.build", "/elsewhere/.build"),
        ("~/.aws/keys", MatchScope.CONTENTS, "/home/me/.aws/keys", "/home/me/.aws"),
        ("~/.aws/keys", MatchScope.CONTENTS_AND_PARENTS, "/home/me/.aws", "/home/me/.kube"),
        ("$TMPDIR/*", MatchScope.CONTENTS, "/tmp/a/b", "/tmp"),
        ("./.git", MatchScope.WHOLE, "/work", "/work/app/.git/index"),
        ("./.git", MatchScope.WHOLE, "/work/app/.git", "/work/app/src"),
        ("data", MatchScope.WHOLE, "/work/app/a/data", "/work/app/a/data/b"),
    ],
)
def test_patterns_match_absolute_paths(pattern, scope, matched, unmatched):
    def match_path(path):
        return PathPatterns([pattern]).match(
            path, lambda anchor, _: BASE_DIRECTORIES[anchor], scope
        )

    assert [match_path(matched), match_path(unmatched)] == [True, False]


@pytest.mark.parametrize(
    ("patterns", "traversed", "unmatched"),
    [
        (["./src/app/*.py"], "src", "lib"),
        (["./src"], "src/a/b", "lib/src"),
        (["{web,api}/src"], "api/src", "api/docs"),
        (["./src", "!*.md"], "src", "docs"),
    ],
)
def test_only_directories_that_may_contain_matches_are_traversed(patterns, traversed, unmatched):
    may_select_inside = PathPatterns(patterns).may_match_descendant
    assert [may_select_inside(traversed), may_select_inside(unmatched)] == [True, False]
    assert PathPatterns(["*.py"]).may_match_descendant(unmatched)


@pytest.mark.parametrize("scope", [MatchScope.CONTENTS, MatchScope.PROJECT_CONTENTS])
def test_parent_directory_does_not_match_in_contents_scopes(scope):
    patterns = PathPatterns(["./data/data"])
    assert not patterns.match("/work/app/data", lambda anchor, _: BASE_DIRECTORIES[anchor], scope)
