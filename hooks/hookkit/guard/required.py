"""Prevent a policy's `wrappers` from hiding a command from a required pack.

A wrapper changes how a command line is parsed, so it is evaluated again without wrappers.
"""

lazy from hookkit.guard.verdict import Verdict

_NOTE = "guards.wrappers is ignored for this rule, since its pack is required."


def add_hidden_findings(verdict: Verdict, without_wrappers: Verdict) -> None:
    """Add required-rule and evaluation-failure findings that only `without_wrappers` has."""
    seen = {(finding.rule.id, finding.action) for finding in verdict.findings}
    for finding in without_wrappers.findings:
        is_relevant = finding.rule.is_required or not finding.subject
        if is_relevant and (finding.rule.id, finding.action) not in seen:
            finding.note = _NOTE
            verdict.findings.append(finding)
