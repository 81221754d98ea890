"""What the tool reads from a system file means the same to the virtualiser's C."""

import ctypes
import struct

import pytest

from lionpy.classes import find_classes
from lionpy.system.board_file import load_board
from tests.support.can import EXTENDED, REMOTE
from tests.support.seeds import seeded
from tests.support.tiers import rounds

CLASS = find_classes()["can"]
parse_rule, Frame = (CLASS.contents("identifiers")[name] for name in ("parse_rule", "Frame"))


@pytest.fixture(scope="module")
def virtualiser(compile_c):
    return ctypes.CDLL(compile_c("protocols/can_rules.c", "-shared", "-fPIC"))


def random_rule(generator):
    """As a user writes it, with what it should mean, and numbers near its edges."""
    extended = generator.random() < 0.5
    low, high = sorted(generator.getrandbits(29 if extended else 11) for _ in range(2))
    form = generator.choice(("08X", "#010x") if extended else ("03X", "x", "#x"))
    meanings = {
        f"{low:{form}}": lambda kind, number: (kind, number) == (extended, low),
        low: lambda kind, number: (kind, number) == (low > 0x7FF, low),
        f"{low:{form}}-{high:{form}}": lambda kind, n: kind == extended and low <= n <= high,
        f"{low:{form}}/{high:{form}}": lambda kind, n: kind == extended and not (n ^ low) & high,
        "standard": lambda kind, _: not kind,
        "extended": lambda kind, _: kind,
        "all": lambda *_: True,
    }
    near = [low - 1, low, low + 1, high, high + 1, low & high, low ^ 1 << generator.randrange(29)]
    return *generator.choice(list(meanings.items())), near


def test_a_rule_matches_just_what_it_says(virtualiser):
    generator = seeded("rules")
    for _ in range(rounds(1000, 20_000)):
        text, means, numbers = random_rule(generator)
        for extended, remote in ((False, 0), (False, REMOTE), (True, 0), (True, REMOTE)):
            for number in (each % 2 ** (29 if extended else 11) for each in numbers):
                word = number | remote | EXTENDED * extended
                found = virtualiser.matches(*map(ctypes.c_uint32, (*parse_rule(text), word)))
                assert found == means(extended, number), (text, hex(word))


def test_a_frame_is_the_same_as_text_and_as_linux_packs_it():
    generator = seeded("frames")
    for _ in range(rounds(300, 5000)):
        extended, remote = (generator.random() < 0.5 for _ in range(2))
        number, length = generator.getrandbits(29 if extended else 11), generator.randint(0, 8)
        data = bytes(length) if remote else generator.randbytes(length)
        body = f"R{length or ''}" if remote else data.hex().upper()
        text = f"{number:0{8 if extended else 3}X}#{body}"
        packed = struct.pack(
            "=IB3x8s", number | EXTENDED * extended | REMOTE * remote, length, data
        )
        assert Frame.parse(text).pack() == Frame.parse(text.lower()).pack() == packed
        assert str(Frame.unpack(packed)) == text


@pytest.mark.parametrize("parse", [parse_rule, Frame.parse], ids=["rule", "frame"])
def test_any_text_is_read_or_refused_with_a_fix(parse):
    generator, refused = seeded("text"), []
    pieces = ["0", "7", "F", "0x", "1FFF", "FFFF", "-", "/", "#", "R", ".", "all", "\n", "_", "٣"]
    for _ in range(count := rounds(3000, 50_000)):
        try:
            parse("".join(generator.choices(pieces, k=generator.randint(0, 5))))
        except ValueError as error:
            refused.append(error.args)
    assert len(refused) < count and {len(each) for each in refused} == {2}


def test_the_tool_accepts_a_rate_only_if_the_virtualiser_can_make_it(virtualiser):
    can_make, device = (
        CLASS.contents()["_can_make"],
        load_board("qemu_virt_aarch64").devices["can1"],
    )
    rates = [*range(4900, 5500, 5), *seeded("rates").sample(range(1, 10**6), rounds(200, 5000))]
    for rate in rates:
        made = virtualiser.rate_for(device.settings["clock_hz"], rate)
        assert can_make(device, rate) == bool(made), rate
        assert not made or made == pytest.approx(rate, rel=0.01)
