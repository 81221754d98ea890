"""Adds counts up by function, and writes them as text or JSON."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from lionpy.profile.counts import Instruction
from lionpy.profile.symbols import CodeMap

SYSTEM_CALLS = (0xD4000001, 0x73)  # Arm's svc #0, and RISC-V's ecall


@dataclass
class Cost:
    domain: str
    function: str
    instructions: int = 0
    calls: int = 0
    system_calls: int = 0


def add_up(counts: Mapping[Instruction, int], code: CodeMap) -> list[Cost]:
    """The dearest comes first."""
    costs: dict[tuple[str, int], Cost] = {}
    for instruction, count in counts.items():
        domain, function, start = code.find(instruction)
        cost = costs.setdefault((domain, start), Cost(domain, function))
        cost.instructions += count
        cost.calls += count * (instruction.address == start)
        cost.system_calls += count * (instruction.word in SYSTEM_CALLS)
    return sorted(costs.values(), key=lambda cost: -cost.instructions)


def as_text(costs: list[Cost], *, operations: int = 1, functions_max: int | None = None) -> str:
    """Every figure is divided by `operations`."""
    instructions: Counter[str] = Counter()
    system_calls: Counter[str] = Counter()
    for cost in costs:
        instructions[cost.domain] += cost.instructions
        system_calls[cost.domain] += cost.system_calls
    total = instructions.total()
    width = max(map(len, ["domain", *instructions]))

    def line(spent: int, calls: int, what: str) -> str:
        each = f"{calls / operations:12,.{0 if operations == 1 else 2}f}"
        return f"{spent / operations:15,.0f} {spent / (total or 1):7.1%} {each}  {what}"

    heading = f"{'instructions':>15} {'share':>7}"
    lines = [f"{heading} {'system calls':>12}  domain"]
    lines += [line(spent, system_calls[name], name) for name, spent in instructions.most_common()]
    lines += [line(total, system_calls.total(), "in all"), ""]
    lines += [f"{heading} {'calls':>12}  {'domain':{width}}  function"]
    lines += [
        line(cost.instructions, cost.calls, f"{cost.domain:{width}}  {cost.function}")
        for cost in costs[:functions_max]
    ]
    return "\n".join(lines) + "\n"


def write_profile(costs: list[Cost], path: Path) -> None:
    is_json = path.suffix == ".json"
    path.write_text(json.dumps(list(map(asdict, costs)), indent=1) if is_json else as_text(costs))


def read_profile(path: Path) -> list[Cost]:
    return [Cost(**fields) for fields in json.loads(path.read_text())]
