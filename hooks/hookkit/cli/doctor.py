"""`hookkit doctor`: test the hooks end to end, since a broken guard fails silently."""

import argparse

from hookkit.cli.doctor_checks import DoctorChecks
from hookkit.cli.output import escape_unprintable, format_status, print_json
from hookkit.core.errors import HookkitError
from hookkit.core.problem import Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit 1 on warnings too")


def run_command(options: argparse.Namespace, project: str) -> int:
    checks = DoctorChecks(project)
    findings = []
    for name, run_check in checks.iter_checks():
        try:
            problems = list(run_check())
        except HookkitError as error:
            problems = [Problem(str(error), "Correct that file, then run doctor again.")]
        rows = [("warning" if p.is_warning else "error", p.message, p.fix) for p in problems]
        for level, message, fix in rows or [("ok", checks.notes.get(name, ""), "")]:
            findings.append({"check": name, "status": level, "message": message, "fix": fix})
    failure_levels = ("error", "warning") if options.strict else ("error",)
    is_healthy = not any(finding["status"] in failure_levels for finding in findings)
    if options.json:
        print_json({"ok": is_healthy, "findings": findings})
    else:
        for finding in findings:
            line = f"{finding['check']:12}{escape_unprintable(finding['message'])}"
            print(format_status(finding["status"], 8), line.rstrip())
            if finding["fix"]:
                print(f"{'':21}Fix: {finding['fix']}")
    return int(not is_healthy)
