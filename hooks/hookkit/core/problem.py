"""A problem that `doctor` reports."""


class Problem:
    def __init__(self, message: str, fix: str, is_warning: bool = False) -> None:
        self.message = message
        self.fix = fix
        self.is_warning = is_warning  # The hooks still work, but are degraded.
