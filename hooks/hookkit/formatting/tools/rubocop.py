"""RuboCop's Layout cops, for Ruby."""

from hookkit.formatting.formatter import Formatter


class Rubocop(Formatter):
    name = "rubocop"
    command = (
        *("rubocop", "--force-exclusion", "--cache=false"),
        # In this order, Layout is added to the list. Alone, it reports no syntax error.
        *("--only=Lint/Syntax", "--fix-layout"),
        *("--stderr", "--format=emacs"),  # Separates the report from the result on stdout.
        "--fail-level=fatal",  # An offense with no correction is not a failure. A syntax error is.
    )
    config_files = (".rubocop.yml",)
    path_option = "--stdin"
    is_silent_when_skipping = True


FORMATTER = Rubocop()
