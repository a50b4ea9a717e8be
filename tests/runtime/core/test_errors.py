"""Error message formatting."""

from hookkit.core import errors


def test_only_unexpected_exception_suggests_doctor():
    assert errors.describe_error(errors.PolicyError("A mistake.")) == "A mistake."
    message = errors.describe_error(KeyError("a"))
    assert message.startswith("KeyError: 'a'. ") and "doctor" in message


def test_suggestion_names_closest_match_or_lists_choices():
    assert errors.suggest_choice("rule", ["ruler-x", "rules", "log"]) == 'Did you mean "rules"?'
    assert errors.suggest_choice("zzz", ["a", "b"]) == "The choices are: a, b."
    assert errors.suggest_choice("zzz", []) == "The choices are: none."
