"""Evaluate shell text in this process without executing it."""

from hookkit.shell.evaluate.evaluator import ShellEvaluator


def extract_commands(text, cwd="/project"):
    evaluator = ShellEvaluator(
        str(cwd), {"HOME": "/home/me", "TMPDIR": "/tmp"}, lambda _: [], [], lambda path: ""
    )
    evaluator.evaluate(text)
    return evaluator.commands
