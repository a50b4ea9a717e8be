"""Format a finding as a message for the model and the user."""

from hookkit.core.paths import UNKNOWN
lazy from hookkit.guard.rules.rule_set import RuleSet
lazy from hookkit.guard.verdict import Finding, Verdict

_MAX_LINE_LENGTH = 200
_PREDICATES = {"deny": "is forbidden", "ask": "needs your approval", "warn": "is discouraged"}


def format_short_line(text: str) -> str:
    """Return `text` as one printable line, truncated to `_MAX_LINE_LENGTH` characters."""
    line = format_single_line(text[: 4 * _MAX_LINE_LENGTH])
    return line if len(line) <= _MAX_LINE_LENGTH else line[:_MAX_LINE_LENGTH] + "\u2026"


def format_single_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.replace(UNKNOWN, "\u2026").split())))


def describe_finding(finding: Finding, verdict: Verdict, rules: RuleSet) -> str:
    rule, command = finding.rule, finding.command
    if not finding.subject and not command:
        return f"hookkit cannot evaluate this command ({rule.id}): {rule.reason}"
    subject = format_short_line(finding.subject)
    subject = f"`{subject}`" if command else f"Access to {subject}"
    if command and command.via:
        subject += f" (run through {format_short_line(' > '.join(command.via))})"
    lines = [f"{subject} {_PREDICATES[finding.action]} (rule {rule.id}). {rule.reason}"]
    lines += map(format_single_line, verdict.loss_descriptions)
    if rule.instead:
        lines.append(f"Use instead: {rule.instead}")
    lines += filter(None, [*rule.ignored_settings, finding.note])
    if command and finding.action == "deny":
        if variable := rules.overrides.get(rule.pack):
            lines.append(
                f"To override, put {variable}=1 directly before that command, or export it."
            )
        lines.append("No part of the command line ran.")
    return "\n".join(lines)
