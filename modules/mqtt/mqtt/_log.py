"""Warnings about trouble that the client handles by itself, and that would otherwise be silent."""

import asyncio

_REMEMBERED_MAX = 16


def _cause(error: Exception) -> str:
    if isinstance(error, EOFError):
        return "the broker hung up"
    if isinstance(error, asyncio.TimeoutError):
        return "there was no answer within connect_timeout_s"
    reasons = [line for line in str(error).split("\n") if line]  # TLS gives one a line.
    return f"{type(error).__name__}: {'; '.join(reasons)}"


class Complaints:
    """Logs each complaint once, however often it is made."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._logged: list[str] = []

    def once(self, complaint: str) -> None:
        if complaint not in self._logged:
            import logging  # A client with no trouble does not pay for it.

            logging.getLogger("mqtt").warning("MQTT %s: %s", self._subject, complaint)
            self._logged = self._logged[1 - _REMEMBERED_MAX :] + [complaint]

    def retrying(self, error: Exception, had_connected: bool) -> None:
        trouble = "lost the connection" if had_connected else "cannot connect"
        self.once(f"{trouble}, and will try again: {_cause(error)}")

    def forget(self) -> None:
        self._logged.clear()
