"""Mask secrets in the output of a check or a formatter."""

from hookkit.core.errors import describe_error
lazy from hookkit.core.terminal import truncate_middle
lazy from hookkit.secrets.masking.masker import Masker

_MAX_ERROR_LENGTH = 900


class ReportMasker:
    """`is_enabled` is whether the policy uses the feature `secrets`."""

    def __init__(self, project: str, cwd: str, is_enabled: bool) -> None:
        self._project, self._cwd, self._is_enabled = project, cwd, is_enabled
        self.failure = ""  # An error message for the user.

    def __call__(self, text: str) -> str:
        if not self._is_enabled or not text:
            return text
        try:
            return Masker(self._project, self._cwd).mask([text])[0]
        except Exception as error:
            self.failure = f"hookkit omitted output that it could not mask: {describe_error(error)}"
            return self.failure

    def mask_formatter_error(self, error: str) -> str:
        """Mask `error` before truncating it, since a truncated secret would not be detected."""
        return truncate_middle(self(error), _MAX_ERROR_LENGTH)
