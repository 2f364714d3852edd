"""Making and reading archives with Python's own modules."""

import io
import tarfile
import zipfile
from pathlib import Path

from folders import picture

COMPRESSIONS = {".gz": "gz", ".tgz": "gz", ".bz2": "bz2", ".xz": "xz"}


def samples(count, first=0):
    """A picture between two texts for each."""
    members = {}
    for seed in range(first, first + count):
        suffix, kind = (("png", "PNG"), ("jpg", "JPEG"))[seed % 2]
        members[f"d/{seed:04}.cls"] = b"%d" % seed
        members[f"d/{seed:04}.{suffix}"] = picture(seed, kind)
        members[f"d/{seed:04}.txt"] = b"caption %d" % seed
    return members


def pack(path, members, form=tarfile.PAX_FORMAT):
    """`members` maps names to bytes, or lists such pairs. A TarInfo stands for itself."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pairs = members.items() if isinstance(members, dict) else members
    if str(path).endswith(".zip"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in pairs:
                archive.writestr(name, content)
        return members
    with tarfile.open(path, "w:" + COMPRESSIONS.get(Path(path).suffix, ""), format=form) as archive:
        for name, content in pairs:
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return members


def entry(name, kind, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info, b""


def members_of(path):
    """The files, as pairs of name and bytes, in order."""
    if str(path).endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            return [(name, archive.read(name)) for name in archive.namelist() if not name.endswith("/")]
    with tarfile.open(path) as archive:
        return [(info.name, archive.extractfile(info).read()) for info in archive if info.isfile()]


def names_in(path):
    return [name for name, _ in members_of(path)]


def fates(rows):
    return {row["input"]: row["status"] for row in rows}


def without_ran(rows):
    return [{key: value for key, value in row.items() if key != "ran"} for row in rows]
