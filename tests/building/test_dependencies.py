"""An app's dependencies, from folders and from servers on this machine."""

import hashlib
import io
import os
import re
import tarfile
import zipfile

import pytest

from lionpy.messages import UserError
from lionpy.system.dependencies import mip, tree
from lionpy.system.system_file import read_system_file
from tests.support.harness import ROOT, lionpy, write_files
from tests.support.local_servers import reply, web_server


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files):
    """None stands for a link."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text or "")
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../elsewhere"
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return data.getvalue()


def wheel(name, files, needs=("other>=2",)):
    facts = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    facts += "".join(f"Requires-Dist: {each}\n" for each in needs)
    tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    info = f"{name}-1.0.dist-info"
    return zipped(files | {f"{info}/METADATA": facts, f"{info}/WHEEL": tags})


RUNS_ON_THE_HOST = "import os; open(os.environ['LIONPY_TEST_SIGN'], 'w')"
LISTING = b'{"urls": [["meter/__init__.py", "src/meter.py"]], "deps": [["logging", "latest"]]}'
SERVED = {
    "/one.py": b"NAME = 'one'",
    "/units-1.0-py3-none-any.whl": wheel("units", {"units/__init__.py": "NAME = 'units'"}),
    "/adafruit_chip-1.0-py3-none-any.whl": wheel(
        "adafruit_chip",
        {"adafruit_chip.py": ""},
        ("Adafruit-Blinka>=7", "adafruit-circuitpython-typing", "typing_extensions~=4.0", "other"),
    ),
    "/fast-1.0-cp311-cp311-linux_x86_64.whl": wheel("fast", {"fast.so": ""}),
    "/old-1.0.tar.gz": tarred(
        {
            "old-1.0/setup.py": RUNS_ON_THE_HOST,
            "old-1.0/src/old.py": "NAME = 'old'",
            "old-1.0/l": None,
        }
    ),
    "/fast-1.0.tar.gz": tarred({"fast-1.0/fast.py": ""}),
    "/listed-1.0.tar.gz": tarred(
        {
            "listed-1.0/setup.py": RUNS_ON_THE_HOST,
            "listed-1.0/code/listed/a.py": "",
            "listed-1.0/code/scripts/b.py": "",
            "listed-1.0/code/listed.egg-info/top_level.txt": "listed\n",
            "listed-1.0/code/listed.egg-info/requires.txt": "needed>=2\n\n[extra]\nunneeded\n",
        }
    ),
    "/flat-1.0.zip": zipped(
        {f"flat-1.0/{name}": RUNS_ON_THE_HOST for name in ("setup.py", "flat.py", "tests/a.py")}
    ),
    "/bare-1.0.tar.gz": tarred({"bare-1.0/setup.py": RUNS_ON_THE_HOST, "bare-1.0/README": ""}),
    "/odd-1.0.tar.gz": tarred(
        {
            "odd-1.0/odd.py": "",
            "odd-1.0/odd.egg-info/top_level.txt/a": "",
            "odd-1.0/odd.egg-info/requires.txt/a": "",
        }
    ),
    "/linked-1.0.tar.gz": tarred({"linked-1.0/linked/a.py": "", "linked-1.0/linked/b.py": None}),
    "/icons.zip": zipped({"icons-2/a.svg": "<svg/>" * 500, "icons-2/.DS_Store": ""}),
    "/meter/package.json": LISTING,
    "/meter/src/meter.py": b"NAME = 'meter'",
    "/package/py/tiny/1.json": b'{"hashes": [["tiny.py", "ab12cd34"]]}',
    "/file/ab/ab12cd34": b"NAME = 'tiny'",
    "/climbs.zip": zipped({"../up.py": ""}),
    "/climbs/package.json": b'{"urls": [["../up.py", "../one.py"]]}',
    "/local/package.json": b'{"urls": [["a.py", "file:///nothing/here.py"]]}',
    "/npm/package.json": b'{"name": "a"}',
    "/damaged.tar.gz": tarred({"a.py": "a" * 9000})[:60],
    "/large.zip": zipped({"a": "a" * 2**21}),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    with web_server() as running:
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.replies = {path: reply(data) for path, data in SERVED.items()}
        for name in re.findall(r"/(\w+)-1\.0", " ".join(SERVED)):
            files = [path for path in SERVED if path.startswith(f"/{name}-")]
            page = "".join(f'<a href="{path}">{path[1:]}</a>' for path in files).encode()
            running.replies[f"/simple/{name}/"] = reply(page, **{"Content-Type": "text/html"})
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{running.url}/simple")
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("LIONPY_TEST_SIGN", str(tmp_path / "ran"))
        yield running
    assert not (tmp_path / "ran").exists()


def from_url(server, path, *files, more=""):
    """A listing's pin covers its `files`."""
    digests = [sha256(SERVED[each]) for each in (path, *files)]
    pin = sha256("".join(f"{each}\n" for each in digests).encode()) if files else digests[0]
    return f'{{ url = "{server.url}{path}", sha256 = "{pin}"{more} }}'


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The files of an app with these dependencies, by way of an empty cache."""
    monkeypatch.setenv("LIONPY_CACHE", str(tmp_path / "cache"))

    def read(*dependencies, more=""):
        system = f'[apps.a]\nsource = "app"\ndependencies = [{", ".join(dependencies)}]\n{more}'
        write_files(tmp_path, {"system.toml": system, "app/main.py": "", "app/lib/mine.py": ""})
        files = read_system_file(tmp_path / "system.toml", None).apps[0].files
        assert all(name.rpartition("/")[0] in files for name in files)
        kept = {n for n, file in files.items() if isinstance(file, bytes) or file.is_file()}
        return sorted(kept - {"main.py", "lib/mine.py"})

    return read


def test_each_kind_is_fetched_once_and_put_in_its_place(server, read, tmp_path, capfd):
    write_files(tmp_path, {"c é/util.py": "", "c é/pkg/a.py": "", "c é/pkg/test_a.py": ""})
    dependencies = [
        '"c é/util.py"',
        '"c é/pkg/"',
        '"units==1.0"',
        from_url(server, "/one.py"),
        from_url(server, "/old-1.0.tar.gz", more=', part = "src/old.py"'),
        from_url(server, "/icons.zip", more=', to = "site/icons"'),
        from_url(server, "/icons.zip", more=', to = "site/all.zip"'),
        from_url(server, "/meter/package.json", "/meter/src/meter.py"),
        from_url(server, "/package/py/tiny/1.json", "/file/ab/ab12cd34"),
    ]
    more = 'gzip = ["site"]\nexclude = ["test_*.py"]'
    expected = """
        lib/meter/__init__.py lib/old.py lib/one.py lib/pkg/a.py lib/tiny.py lib/units/__init__.py
        lib/util.py site/all.zip site/icons/a.svg site/icons/a.svg.gz
    """.split()
    assert read(*dependencies, more=more) == expected
    assert re.findall(r"asks for (\w+)", capfd.readouterr().err) == ["other", "logging"]
    server.seen.clear()
    assert read(*dependencies, more=more) == expected
    assert not server.seen


def test_a_release_with_no_wheel_gives_the_modules_of_its_source(server, read, capfd):
    pinned = f'{{ pypi = "Listed==1.0", sha256 = "{sha256(SERVED["/listed-1.0.tar.gz"])}" }}'
    part = '{ pypi = "listed==1.0", part = "code/scripts" }'
    files = read(pinned, part, '"flat==1.0"', '"odd==1.0"', '"old==1.0"')
    assert files == [f"lib/{name}.py" for name in ("flat", "listed/a", "odd", "old", "scripts/b")]
    assert re.findall(r"asks for (.*):", capfd.readouterr().err) == ["needed"] * 2


def test_a_source_archive_is_found_in_a_folder_that_pip_is_given(
    server, read, tmp_path, monkeypatch
):
    write_files(tmp_path, {"my files/old-1.0.tar.gz": SERVED["/old-1.0.tar.gz"]})
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "my files").as_uri())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert read('"old==1.0"') == ["lib/old.py"]
    assert not server.seen


def test_what_adafruits_drivers_need_only_on_linux_stays_out(read, server, capfd):
    server.replies["/simple/adafruit-chip/"] = server.replies["/simple/adafruit_chip/"]
    assert read('"adafruit-chip==1.0"', '"Adafruit_Blinka==8.0"') == ["lib/adafruit_chip.py"]
    messages = capfd.readouterr().err
    assert "asks for other:" in messages and "Adafruit_Blinka==8.0 is left out" in messages


def test_the_manuals_example_runs(kernel, server, tmp_path):
    text = (
        (ROOT / "docs/guides/building.md")
        .read_text()
        .split("```toml dependencies\n")[1]
        .split("```")[0]
    )
    text = text.replace("https://example.com", server.url)
    main = "import util, units, one; print(units.NAME, one.NAME, open('site/a.css').read())"
    files = {
        "my/system.toml": text,
        "my/app/main.py": main,
        "common/util.py": "",
        "theme/a.css": "a",
    }
    assert lionpy("run", write_files(tmp_path, files) / "my", *kernel).stdout == b"units one a\n"


@pytest.mark.parametrize(
    ("dependency", "message"),
    [
        ('"absent.py"', "no such file or folder"),
        ('"six"', "NAME==VERSION"),
        ('"six>=1"', "does not pin one version"),
        ('{ pypi = "-r==1" }', "does not pin one version"),
        ('{ path = "a", url = "http://127.0.0.1/a" }', "give one of path, pypi and url"),
        ('{ pth = "a" }', 'did you mean "path"'),
        ('{ path = "app", to = "../a" }', "not a path inside a folder"),
        ('{ path = "app/main.py", to = "lib/mine.py" }', "would take the place of .*mine.py"),
        ('{ path = "app/main.py", to = "main.py/a.py" }', "would take the place of"),
        ('{ path = "app/main.py", to = "lib" }', 'to = "lib/NAME.py"'),
        ('"file:///a.py"', "for a local file, write path"),
        ('"URL/one.py"', f'not pinned.*sha256 = "{sha256(SERVED["/one.py"])}"'),
        (f'{{ url = "URL/one.py", sha256 = "{"0" * 64}" }}', "not the pinned one; it was not used"),
        ('{ url = "URL/one.py", sha256 = "12" }', "64 hexadecimal digits"),
        ('"URL/absent.py"', "could not download .*absent.py"),
        ('"fast==1.0"', "no wheel of it in pure Python"),
        ('"old==2.0"', "nor a release in source alone"),
        ('"bare==1.0"', "which files are its modules.*part = .*README, setup.py"),
        ('"linked==1.0"', "b.py, which is a link"),
        (f'{{ pypi = "old==1.0", sha256 = "{"0" * 64}" }}', "not the pinned one"),
        (f'{{ pypi = "units==1.0", sha256 = "{"0" * 64}" }}', "not the pinned one"),
        ("/fast-1.0-cp311-cp311-linux_x86_64.whl", "machine code, fast.so"),
        ("/old-1.0.tar.gz", "old-1.0/l, which is a link.*part ="),
        ('/old-1.0.tar.gz, part = "lib"', "choose from: setup.py, src"),
        ('/one.py, part = "a"', "has no parts"),
        ('"http://[a/b.py"', "not an http or https address"),
        ("/climbs.zip", "outside its folder"),
        ("/climbs/package.json", "outside its folder"),
        ("/local/package.json", "not an http address"),
        ("/npm/package.json", "not a package.json that lists files"),
        ("/meter/package.json", "the listing together with its files is not the pinned one"),
        ("/damaged.tar.gz", "cannot be unpacked"),
        ("/large.zip", "larger than the limit of 1MiB"),
    ],
)
def test_refusals(server, read, tmp_path, monkeypatch, dependency, message):
    monkeypatch.setattr(tree, "BUNDLE_BYTES_MAX", 2**20)
    if dependency.startswith("/"):
        path, comma, more = dependency.partition(",")
        dependency = from_url(server, path, more=comma + more)
    with pytest.raises(UserError, match=f"(?s)system.toml:3: error: .*{message}"):
        read(dependency.replace("URL", server.url))
    assert not list(tmp_path.glob("cache/dependencies/[!.]*"))
    assert not list(tmp_path.rglob("up.py"))


def test_the_limit_is_on_all_of_an_apps_files(read, tmp_path):
    with (tmp_path / "film").open("wb") as film:
        film.truncate(200_000_000)
    with pytest.raises(UserError, match=r"brings the app to 400,000,000 bytes"):
        read('"film"', '{ path = "film", to = "again" }')


def test_a_listings_own_repository_is_read_at_its_version():
    top = "https://raw.githubusercontent.com"
    listing = b'{"urls": [["a.py", "github:me/it/src/a.py"], ["b.py", "github:you/that/b.py"]]}'
    assert mip.read_listing(f"{top}/me/it/v2/package.json", listing)[0] == [
        ("a.py", f"{top}/me/it/v2/src/a.py"),
        ("b.py", f"{top}/you/that/HEAD/b.py"),
    ]
