"""A hook process's reply to a client: stdout, stderr and an exit code."""

from hookkit.core.fastjson import dumps
from hookkit.core.system import calls
lazy from hookkit.core.fastjson import Json

# A payload with this key comes from `doctor`. The reply returns the outcome under the same key.
PROBE = "hookkit_probe"


class Reply:
    """Defaults to no output and exit code 0."""

    def __init__(self) -> None:
        self.exit_code = 0
        self.leading_messages: list[Json] = []  # Written to stdout before the reply itself.
        self.stdout: Json | None = None
        self.stderr = ""

    def send(self) -> None:
        stdout = "\n".join(dumps(x) for x in (*self.leading_messages, self.stdout) if x is not None)
        for descriptor, text in ((1, stdout), (2, self.stderr)):
            data = (text + "\n").encode(errors="backslashreplace") if text else b""
            try:
                while data:
                    data = data[calls.write(descriptor, data) :]
            except OSError:
                pass  # The exit code still signals a denial.
