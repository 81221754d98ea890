"""`re`, against the host's CPython."""

import re
import unicodedata

import pytest

from tests.support.oracle import assert_as_cpython
from tests.support.patterns import FLAGS, random_pattern, random_subject
from tests.support.seeds import seeded
from tests.support.tiers import rounds

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

EVERY_USE = """
import re
def told(match):
    return match and (match.regs, match.lastindex, match.lastgroup, match.groupdict(), match[0])
def compute(source, flags, subjects, pos, endpos):
    pattern = re.compile(source, flags)
    template = "<\\\\g<0>>" if isinstance(source, str) else b"<\\\\g<0>>"
    return [
        (
            told(pattern.match(subject)),
            told(pattern.fullmatch(subject)),
            told(pattern.search(subject, pos, endpos)),
            [match.span() for match in pattern.finditer(subject)],
            pattern.findall(subject),
            pattern.split(subject, 3),
            pattern.subn(template, subject),
        )
        for subject in subjects
    ]
"""


def test_generated_patterns_agree_with_cpython(script):
    generator = seeded("patterns")
    cases = [("(a|^){0}b", 0, ["ab"], 0, 9), ("(?<=a(b*){0})b", 0, ["ab"], 0, 9)]
    for _ in range(rounds(400, 6000)):
        source, flags = random_pattern(generator), int(generator.choice(FLAGS))
        subjects = [random_subject(generator) for _ in range(3)]
        if generator.random() < 0.2:
            source = source.replace(r"\u20ac", r"\xe2").encode()
            subjects = [subject.encode() for subject in subjects]
        pos = generator.randrange(3)
        cases.append((source, flags, subjects, pos, pos + generator.randrange(12)))
    assert_as_cpython(script, EVERY_USE, cases)


@pytest.mark.long
def test_repeats_of_groups_give_back_what_the_rest_needs(script):
    """Some of these are made possessive, and the others must not be."""
    generator = seeded("possessive")
    bodies = r"ab a|b ab|c ab|a a|bc ab? ab?? ab* a+b [^a]|ab a(b|c) a(?:b|) a$|b \w\b|c (?i:A)b"
    tails = [*r"a b c $ \Z \b b? (?:c|) (?!c) (?<=b) [^a] (?i:C) b*c \1".split(), ""]
    cases = []
    for _ in range(rounds(150, 3000)):
        body, tail = generator.choice(bodies.split()), generator.choice(tails)
        source = f"({body}){generator.choice(['*', '+', '{2,}'])}{tail}"
        source = generator.choice(["{}", "{}", "(?:{}c)+", "(?:{}b){{2}}"]).format(source)
        cases.append((source, 0, [random_subject(generator, "aaabbc\n") for _ in range(4)], 0, 9))
    assert_as_cpython(script, EVERY_USE, cases)


REFUSAL = """
import re, warnings
warnings.simplefilter("ignore")
def outcome(work):
    try:
        return work()
    except re.error as error:
        return error.msg, error.pos, error.lineno, error.colno, str(error)
"""
PATTERN_PIECES = r"""
    ( ( ( ) ) ) (? (?: (?P (?P< (?P<a> (?P=a) (?P= (?< (?<= (?<! (?= (?> (?# (?( (?(1) (?(a) (?i
    (?x) (?a (?u (?L (?-i (?s- : > | [ [ [^ ] ] - - { } {1 {2,1} {,} {99999999999} , * + ? ^ $ .
    # a a é 1 \1 \2 \18 \0 \08 \400 \x \x4 \u00e \U00110000 \b \A \d \W \q \- \) \\ [:alpha:]
    (*F) (?R) (?| \K \Q \p{L} \h \R \e \G \X
""".split()


def test_broken_patterns_are_refused_as_by_cpython(script):
    """A fuzzer: both sides give the same error at the same place, or the same matches."""
    generator = seeded("broken patterns")
    code = """
def compute(source):
    return outcome(lambda: re.findall(source, subject if isinstance(source, str) else raw))
subject, raw = "a1 é-:]{1,}", b"a1 -:]{1,}"
"""
    cases = []
    for _ in range(rounds(1500, 30000)):
        pieces = generator.choices([*PATTERN_PIECES, " ", "\n"], k=generator.randrange(1, 7))
        source = "".join(pieces)
        # CPython 3.11 takes more names in bytes, and more numbers in conditions, than 3.12 does.
        if not re.search(r"\(\?\([-+\s]|\(\?\(\d+\s", source):
            cases.append((source.encode() if source.isascii() and len(pieces) % 2 else source,))
    cases += [(r"[1\x41- ]",), (r"[z-\x41]",), (r"é[\u0100-\101]",)]
    assert_as_cpython(script, REFUSAL + code, cases)


@pytest.mark.long
def test_templates_agree_with_cpython(script):
    generator = seeded("templates")
    pieces = (
        r"\g \g< \g<0> \g<1> \g<2> \g<3> \g<n> \g<x> \1 \2 \3 \0 \7 \n \b \q \\ \. \é > n é 0 1 8"
    )
    code = """
def compute(template):
    match = re.search("(?P<n>a)(b)?", "éa")
    return outcome(lambda: (match.re.sub(template, "éaab"), match.expand(template)))
"""
    cases = [
        ("".join(generator.choices(pieces.split(), k=generator.randrange(5))),)
        for _ in range(rounds(500, 10000))
    ]
    assert_as_cpython(script, REFUSAL + code, cases)


def test_classes_of_characters_agree_with_cpython(script):
    """Only characters that were assigned long ago, since the sides' Unicode versions differ."""
    generator = seeded("classes")
    known = [
        chr(code)
        for code in range(0x20000)
        if unicodedata.ucd_3_2_0.category(chr(code)) not in ("Cn", "Cs", "Co")
    ]
    awkward = "\x1c\x85\xa0\u180e\u2028\u0301\u203f\uff3f²½٣ⅫiIİıkK\u212asSſßẞσςΣµ"
    text = "".join([*known[:256], *awkward, *generator.sample(known, rounds(300, 5000))])
    sources = r"\d \D \s \S \w \W [\W] [^\W\d] [\S\d] \b. \B.".split()
    cases = [(source, flags, text) for source in sources for flags in (0, int(re.A))]
    cases += [(each, int(re.I | a), awkward) for each in [*awkward, "[h-t]"] for a in (0, re.A)]
    large_set = "[\xff-\u0131" + "".join(chr(0x8000 + 2 * i) for i in range(8)) + "]"
    cases.append((large_set, 0, text))
    code = "import re\ndef compute(*case): return ''.join(re.findall(case[0], case[2], case[1]))"
    assert_as_cpython(script, code, cases)


def test_what_ran_on_micropythons_re_still_runs(board):
    code = r"""
        import ure as re
        print(re.match("a(.)", b"ab").group(1), re.search(b"b.", "abé").span())
        print(re.sub("a", b"x", "aba"), re.sub(b"a", "x", b"aba"))
        print(re.compile("a").sub("x", "aaa", 2, 0), re.sub("a", "x", "aaa", 1))
        try:
            re.compile("(")
        except ValueError as error:
            print(error)
    """
    assert board.execute(code).splitlines() == [
        "b'b' (1, 3)",
        "xbx b'xbx'",
        "xxa xaa",
        "missing ), unterminated subpattern at position 0",
    ]


def test_a_posix_class_draws_a_warning(board):
    printed = board.execute("import re\nprint(re.findall('[[:digit:]]', '1 d]'))")
    assert "FutureWarning: Possible nested set at position 1" in printed
    assert "['d]']" in printed


def test_flags_have_names(board):
    board.execute("import re\nflags = re.compile('(?s)a', re.RegexFlag.I | re.A).flags")
    names = board.value("sorted(flag.name for flag in re.RegexFlag(flags))")
    assert names == ["ASCII", "DOTALL", "IGNORECASE"]


@pytest.mark.long
def test_routes_and_scanners_agree_with_cpython(script):
    code = r"""
import re
def compute(source, path, pos):
    pattern = re.compile(source)
    number = (r"(\d)+", lambda scanner, text: int(text))
    scanner = re.Scanner([(r"/(a)?", "slash"), number, ("\n", None)])
    return repr(pattern.match(path, pos)), repr(pattern.fullmatch(path, pos)), scanner.scan(path)
"""
    paths = ["", "/", "/a", "/a\n", "/a\nb", "/ab", "//a", "/a/7"]
    sources = ["^/$", "^/a$", "/a$", "^/a", r"^/a/(\d)$", "(?m)^/a$", "^/ab?$"]
    cases = [(source, path, pos) for source in sources for path in paths for pos in (0, 1)]
    assert_as_cpython(script, code, cases)
