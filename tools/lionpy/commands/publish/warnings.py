"""What the folder suggests will go wrong. Boards may have had more by `deploy`, so none refuses."""

from lionpy.commands.deploy.answers import describe_differences
from lionpy.commands.deploy.update_file import HEADER, Kind, new_key_of, title_of
from lionpy.commands.publish.index import Entry
from lionpy.messages import say
from lionpy.wiring.fixed import DIGEST_BYTES, Fixed, key_id, split_digests


def warn_of_undone_apps(before: list[Entry], after: list[Entry]) -> None:
    """A new image runs its own files, and a board takes no version of an app twice."""
    shares = {each.file: each.share for each in before}
    spreading = [
        each for each in after if each.kind == Kind.IMAGE and each.share > shares.get(each.file, 0)
    ]
    for app in (each for each in before if each.kind == Kind.APP):
        if older := [each for each in spreading if each.version < app.version]:
            say(
                f"{title_of(older[0].header)} is older than {title_of(app.header)}: a board that"
                f' takes it now loses that version, so publish "{app.name}" again'
            )


def _field(entry: Entry, name: str, size: int) -> bytes:
    return entry.header[HEADER.offset(name) :][:size]


def _signer(entry: Entry) -> bytes:
    return _field(entry, "key_id", DIGEST_BYTES)


def _differences(old: Entry, new: Entry) -> Fixed:
    """Those for which a board whose image suits the old update refuses the new one."""
    digests = (split_digests(_field(e, "fixed", len(Fixed) * DIGEST_BYTES)) for e in (old, new))
    differing = sum(part for part, was, now in zip(Fixed, *digests, strict=True) if was != now)
    return Fixed(differing & ~HEADER.unpack(new.header)["tolerated"])


def _warn_of_other_image(before: list[Entry], new: Entry) -> None:
    last = max((e for e in before if e.kind != Kind.KEY), key=lambda e: e.version, default=None)
    if last and last.kind == Kind.APP and (differences := _differences(last, new)):
        say(
            f"{title_of(new.header)} differs from {title_of(last.header)} in"
            f" {describe_differences(differences)}, which an app's update cannot carry: boards"
            " refuse it until they have a new image, so publish with --image"
        )


def _warn_of_other_key(before: list[Entry], new: Entry) -> None:
    keys = [each for each in before if each.kind == Kind.KEY]
    leading = {_signer(new)}  # the keys from which a board can get to that one
    for _ in keys:
        leading |= {_signer(each) for each in keys if key_id(new_key_of(each.header)) in leading}
    if stranded := [each for each in before if _signer(each) not in leading]:
        say(
            f"no published key leads from that of {title_of(stranded[-1].header)} to that of"
            f" {title_of(new.header)}: boards that have the former refuse it, so publish the file"
            " that `lionpy keygen --replace` wrote"
        )


def warn_of_refusals(before: list[Entry], added: list[Entry]) -> None:
    """One command signs all its updates alike, so the first stands for the rest."""
    new = added[0]
    if new.kind == Kind.APP:
        _warn_of_other_image(before, new)
    if new.kind != Kind.KEY:
        _warn_of_other_key(before, new)
