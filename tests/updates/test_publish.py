"""`lionpy publish`, and the keys of [updates.pull]."""

import os
from pathlib import Path

import pytest

from lionpy.cli import parse_arguments
from lionpy.commands.deploy.keys import make_key, point_of
from lionpy.commands.deploy.update_file import ImageLabel, pack_image, pack_key
from lionpy.commands.publish.commands import publish as run_publish
from lionpy.commands.publish.index import parse_index
from lionpy.messages import UserError
from lionpy.system.program import Library
from lionpy.wiring import wire_system
from lionpy.wiring.fixed import Fixed
from tests.support.pull import Nginx, pull_table
from tests.support.updates import Project

APPS = '[apps.web]\nsource = "web"\n[apps.log]\nsource = "web"\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.make(tmp_path_factory.mktemp("publish"), APPS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "mises à jour"


@pytest.fixture
def publish(out, tmp_path, capsys):
    """Returns the lines that it prints. An update may stand in the place of its file."""

    def run(*arguments):
        if arguments and isinstance(arguments[0], bytes):
            (tmp_path / "signed").write_bytes(arguments[0])
            arguments = (tmp_path / "signed", *arguments[1:])
        run_publish(parse_arguments(["publish", "--out", str(out), *map(str, arguments)]))
        listed = {each.file for each in parse_index((out / "index.txt").read_bytes())}
        assert {path.name for path in out.iterdir()} == {"index.txt", *listed}
        return capsys.readouterr().out.replace(" of boards", "").splitlines()

    return run


def test_a_staged_version_stands_beside_the_last_until_it_is_for_all(project, publish):
    signed = [project.folder, "--key", project.key_path]
    first = ["log version 1: for 100%", "web version 1: for 100%"]
    assert sorted(publish(*signed, "--version", 1)) == first
    staged = publish(*signed, "--version", 2, "--app", "web", "--share", "2.50%")
    assert sorted(staged) == [*first, "web version 2: for 2.5%"]
    assert sorted(publish("--share", "50%")) == [*first, "web version 2: for 50%"]
    assert publish("--share", "100%") == [first[0], "web version 2: for 100%"]
    assert publish("--share", "0%", "--app", "web") == [first[0], "web version 2: for 0%"]


def test_an_image_replaces_older_apps_and_no_key(project, publish):
    publish(project.update("", version=1))
    publish(pack_key("shop", 2, point_of(project.key), project.key))
    image = pack_image(ImageLabel("shop", "board", 3, bytes(32)), b"fit", project.key)
    assert len(publish(image, "--share", "10%")) == 3
    assert publish("--share", "100%") == ["key version 2: for 100%", "image version 3: for 100%"]


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr("lionpy.commands.publish.warnings.say", lines.append)
    return lines


def test_it_warns_of_an_app_that_needs_an_image_which_is_not_published(project, publish, said):
    changed, addresses = bytes(8) + project.fixed[8:], project.fixed[:16] + bytes(16)
    publish(project.update("", version=1, fixed=addresses))
    publish(project.update("", version=2, tolerated=Fixed.ADDRESSES | Fixed.RUNTIME))
    assert said == []
    publish(project.update("", version=3, fixed=changed))
    assert "web version 3 differs from web version 2 in system.toml" in said.pop()
    image = pack_image(ImageLabel("shop", "board", 4, bytes(32)), b"fit", project.key)
    publish(image, "--share", "10%")
    publish(project.update("", version=5))
    assert said == []


def test_it_warns_of_a_key_to_which_no_published_key_leads(project, publish, said, tmp_path):
    second, third = (make_key(tmp_path / name)[0] for name in "ab")
    publish(project.update("", app="log"))
    publish(project.key_update(third, key=second))
    publish(project.update("", key=third))
    assert "no published key leads from that of log version" in said.pop()
    publish(project.key_update(second))
    publish(project.update("", key=third))
    assert said == []


def test_it_warns_when_an_image_spreads_over_a_later_app(project, publish, said):
    image = pack_image(ImageLabel("shop", "board", 2, bytes(32)), b"fit", project.key)
    publish(project.update("", version=1))
    publish(image, "--share", "10%")
    publish(project.update("", version=3))
    publish("--share", "5%")
    assert said == []
    publish("--share", "100%")
    assert len(said) == 1 and said[0].startswith("image version 2 is older than web version 3")


def test_at_each_step_the_folder_is_whole_and_each_index_has_a_later_second(
    project, publish, out, monkeypatch
):
    publish(project.update(""), "--share", "10%")
    index, steps = out / "index.txt", []

    def checking(step):
        def checked(*arguments, **options):
            step(*arguments, **options)
            for entry in parse_index(index.read_bytes()):
                assert (out / entry.file).read_bytes().startswith(entry.header)
            steps.append((index.read_bytes(), int(index.stat().st_mtime)))

        return checked

    monkeypatch.setattr(os, "fsync", checking(os.fsync))
    monkeypatch.setattr(Path, "unlink", checking(Path.unlink))
    publish("--share", "50%")
    publish(project.update(""), "--share", "50%")
    states = list(dict(steps).values())
    assert len(states) == 3 and states == sorted(set(states))


def test_mistakes_are_named_and_change_nothing(project, publish, out):
    with pytest.raises(UserError, match="nothing is published in"):
        publish("--share", "5%")
    publish(project.update("", version=5))
    before = (out / "index.txt").read_bytes()
    key = pack_key("shop", 2, point_of(project.key), project.key)
    for arguments, words in (
        ([], "name a system's folder"),
        (["--share", "5%"], "is staged; choose with --app"),
        (["--share", "5%", "--app", "log"], 'no update of an app "log"'),
        (["--share", "5%", "--image"], "no image is published"),
        ([project.update("", version=4)], "web version 5 is published there already"),
        ([project.update("")[:-1]], "is cut short"),
        ([b"text"], "is not an update"),
        ([project.key_path], "is a private key"),
        ([key, "--share", "5%"], "a key cannot be staged"),
    ):
        with pytest.raises(UserError, match=words):
            publish(*arguments)
    assert (out / "index.txt").read_bytes() == before
    (out / "index.txt").write_text("My own notes")
    with pytest.raises(UserError, match="is not an index of updates"):
        publish(project.update(""))


def receiver_of(project):
    return wire_system(project.system(), "hosted", crlf=False).named("update_receiver").program


def test_only_a_system_that_polls_has_the_code_for_it(project, tmp_path):
    plain = receiver_of(project)
    assert not plain.libraries and {path.parent.name for path in plain.sources} == {
        "update-receiver"
    }
    table = pull_table(Nginx(tmp_path / "nginx"), "https://bücher.test/mises à jour")
    polls = Project.make(tmp_path, APPS, table)
    assert Library.RUNTIME_HEADERS in receiver_of(polls).libraries
    assert polls.system().updates.pull.url == "https://xn--bcher-kva.test/mises%20%C3%A0%20jour/"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('url = "http://example.test/"', "is not an https URL"),
        ('url = "https://me:secret@example.test/"', "with no password or query"),
        ('url = "https://example.test:0/"', "out of range"),
        ('url = "https://example.test"\nroots = "absent.pem"', "there is no readable file"),
        ('url = "https://example.test"\nroots = false', "no server could be trusted"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, keys, words):
    with pytest.raises(UserError, match=rf"(?s)system.toml:\d+: .*{words}"):
        Project.make(tmp_path, APPS, f"[updates.pull]\n{keys}")
