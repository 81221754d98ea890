"""The keys that say how a protection domain is scheduled, hardened and supervised."""

import re
from typing import Annotated, Literal

from pydantic import Field, PlainValidator

from lionpy.system.table import Table

CORES_MAX = 4  # of Microkit's SMP kernels
BUDGET_US_MIN = 100
PRIORITY_MAX = 239  # below the drivers, which every app calls

Policy = Literal["round-robin", "priority", "bandwidth"]
Hardening = Literal["stack", "ubsan", "cfi"]


def _parse_share(text: object) -> int:
    if not (match := re.fullmatch(r"(100|[1-9][0-9]?) ?%", str(text))):
        raise ValueError("is not a share of a core", 'write "1%" to "100%", such as "20%"')
    return int(match[1])


def _parse_period(text: object) -> int:
    """In microseconds."""
    match = re.fullmatch(r"([0-9]{1,4}) ?(ms|s)", str(text))
    milliseconds = int(match[1]) * (1000 if match[2] == "s" else 1) if match else 0
    if not 1 <= milliseconds <= 1000:
        raise ValueError("is not a period", 'write "1ms" to "1s", such as "10ms"')
    return 1000 * milliseconds


def parse_rate(text: object) -> int:
    """In bits a second."""
    if not (match := re.fullmatch(r"([1-9][0-9]{0,3}) ?([kMG])bit(/s)?", str(text))):
        raise ValueError("is not a rate", 'write a whole number of kbit, Mbit or Gbit: "10Mbit"')
    return int(match[1]) * {"k": 10**3, "M": 10**6, "G": 10**9}[match[2]]


class Cpu(Table):
    budget: Annotated[int, PlainValidator(_parse_share)] = 100
    """Its share of each period, from "1%" to "100%"."""
    period: Annotated[int, PlainValidator(_parse_period)] = 10_000
    """From "1ms" to "1s". The default is "10ms"."""

    @property
    def budget_us(self) -> int:
        return self.period * self.budget // 100


class Placement(Table):
    core: Annotated[int, Field(ge=0, lt=CORES_MAX)] = 0
    """The processor core that it runs on."""
    cpu: Cpu | None = None
    """A limit on its share of that core."""
    harden: list[Hardening] = []
    """Checks to compile in."""


class Supervised(Placement):
    priority: Annotated[int, Field(ge=1, le=PRIORITY_MAX)] = 100
    """The scheduler's priority: the higher runs first."""
    restart: Literal["never", "on-failure", "always"] = "never"
    """When the supervisor starts the app again."""
    repl_timeout: Annotated[int, Field(ge=1, le=86400)] | None = None
    """Seconds after which an app that has failed into its REPL restarts, unless someone types."""
    system: Literal["observe", "control"] | None = None
    """Lets the app use lions.system: to observe the other domains, or to control them too."""

    @property
    def restart_policy(self) -> str:
        return "on-failure" if self.repl_timeout and self.restart == "never" else self.restart


class Transmit(Table):
    policy: Policy = "round-robin"
    """Which app's frames go out first."""
