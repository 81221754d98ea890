"""`lionpy status`: a table of what a list of boards run."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from lionpy.commands.deploy.sending import Address
from lionpy.commands.operate.frames import BoardError, Frame, Kind, UnreachableError
from lionpy.commands.operate.known_boards import ChangedKeyError
from lionpy.commands.operate.link import (
    FAILED_STATUS,
    Link,
    Operator,
    boards_of,
    connected,
    for_each_board,
)
from lionpy.commands.operate.text import name_in
from lionpy.headers import Header
from lionpy.messages import say

UNHEALTHY_STATUS = 3
_SUPERVISOR = Header("lib/supervisor.h")
STATES = {code: name for name, code in _SUPERVISOR.enum("child_state_t", "CHILD_").items()}
DOMAINS_MAX = _SUPERVISOR.number("PD_CHANNELS_MAX")
HEADINGS = ["BOARD", "SERIAL", "IMAGE", "UP", "APP", "VERSION", "STATE", "UP", "RESTARTS"]

Report = dict[str, Any]  # of one board, or of one of its domains, as --json prints it


def _domain_in(frame: Frame) -> Report:
    fields = frame.fields()
    return {
        "name": name_in(fields["name"]),
        "version": fields["version"],
        "on_trial": bool(fields["is_on_trial"]),
        "rejected": fields["rejected_version"] or None,
        "state": "failed" if fields["has_failed"] else STATES.get(fields["state"], "unknown"),
        "uptime": fields["uptime_ms"] / 1000,
        "restarts": fields["restarts"],
    }


def _is_down(domain: Report) -> bool:
    return domain["state"] not in ("running", "ended")


def read_status(link: Link, deadline: float) -> Report:
    link.send(Kind.ASK_STATUS)
    board: Report = {}
    domains: dict[str, list[Report]] = {"apps": [], "services": []}
    while (frame := link.receive(deadline)).kind != Kind.CAUGHT_UP:
        if frame.kind == Kind.BOARD:
            board = frame.fields()
        elif frame.kind == Kind.DOMAIN:
            domains["apps" if frame.fields()["is_app"] else "services"].append(_domain_in(frame))
        if sum(map(len, domains.values())) > DOMAINS_MAX:
            raise BoardError("it lists more domains than a board can have")
    if not board or not domains["apps"]:
        raise BoardError("its answer is not complete")
    return {
        "healthy": not any(_is_down(each) for listed in domains.values() for each in listed),
        "serial_number": link.serial_number or None,
        "fingerprint": link.fingerprint,
        "keeps_key": link.keeps_key,
        "uptime": board["uptime_ms"] / 1000,
        "image": {"version": board["image_version"], "on_trial": bool(board["is_on_trial"])},
    } | domains


def _report_on(board: Address, operator: Operator) -> Report:
    try:
        with connected(board, operator) as link:
            found = read_status(link, time.monotonic() + operator.timeout_s)
        return {"board": str(board), "error": None} | found
    except ChangedKeyError as error:
        say(f"{board}: {error}")
        cause = "refused: THE BOARD'S KEY HAS CHANGED"
    except BoardError as error:
        cause = f"{'unreachable' if isinstance(error, UnreachableError) else 'refused'}: {error}"
    return {"board": str(board), "error": cause, "healthy": False}


def _duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    if hours:
        return f"{days}d{hour:02}h" if days else f"{hour}h{minute:02}m"
    return f"{minute}m{second:02}s" if minute else f"{second}s"


def _version(of: Report, first: str) -> str:
    rejected = f" ({of['rejected']} rejected)" if of.get("rejected") else ""
    return f"{of['version'] or first}{' (on trial)' if of['on_trial'] else rejected}"


def _rows(report: Report, *, lists_all: bool) -> Iterator[list[str]]:
    """Each starts with its board, so that grep and sort keep their meaning."""
    if report["error"]:
        yield [report["board"], report["error"]]
        return
    board = [report["board"], report["serial_number"] or "-", _version(report["image"], "flashed")]
    board.append(_duration(report["uptime"]))
    notable = [each for each in report["services"] if each["restarts"] or _is_down(each)]
    for each in report["apps"] + (report["services"] if lists_all else notable):
        uptime = _duration(each["uptime"]) if each["state"] == "running" else "-"
        version = _version(each, "image")
        yield [*board, each["name"], version, each["state"], uptime, str(each["restarts"])]


def table_of(reports: list[Report], *, lists_all: bool) -> str:
    rows = [HEADINGS, *(row for each in reports for row in _rows(each, lists_all=lists_all))]
    widths = [
        max(len(row[column]) for row in rows if column < len(row) - 1)
        for column in range(len(HEADINGS) - 1)
    ]
    return "\n".join("  ".join([*map(str.ljust, row[:-1], widths), row[-1]]) for row in rows)


def status(options: Namespace) -> int:
    boards, operator = boards_of(options), Operator.of(options)
    reports = for_each_board(boards, lambda board: _report_on(board, operator))
    print(
        json.dumps(reports, indent=2) if options.json else table_of(reports, lists_all=options.all)
    )
    if any(each["error"] for each in reports):
        return FAILED_STATUS
    return 0 if all(each["healthy"] for each in reports) else UNHEALTHY_STATUS
