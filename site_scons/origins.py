"""Where a file of someone else's comes from, as conda or dpkg recorded it."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")


@dataclass(frozen=True)
class Origin:
    package: str
    version: str
    licence: str  # its short name, where the package states one
    source: str
    texts: tuple[Path, ...]
    # Conda writes the environment's path into some libraries. Here they lie as they were published.
    unpacked: Path | None = None


def _from_conda(path: Path) -> Origin | None:
    prefix = next((folder for folder in path.parents if (folder / "conda-meta").is_dir()), None)
    if not prefix:
        return None
    for listed in prefix.glob("conda-meta/*.json"):
        record = json.loads(listed.read_bytes())
        if str(path.relative_to(prefix)) in record["files"]:
            unpacked = Path(record["extracted_package_dir"])
            about = json.loads((unpacked / "info/about.json").read_bytes())
            recipe = about.get("extra", {})
            source = about.get("dev_url") or about["home"]
            if recipe.get("remote_url"):
                source += f", built by {recipe['remote_url']} at {recipe['sha']}"
            patterns = ("info/licenses/**/*", "share/licenses/**/*", "share/doc/*/README.ijg")
            texts = [text for pattern in patterns for text in sorted(unpacked.glob(pattern)) if text.is_file()]
            if "GCC-exception" in record["license"]:  # these packages hold the exception alone
                texts.append(COMMON_LICENCES / "GPL-3")
            return Origin(record["name"], record["version"], record["license"], source, tuple(texts), unpacked)
    return None


def _dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True, check=False).stdout


def _from_dpkg(path: Path) -> Origin | None:
    if not shutil.which("dpkg-query"):
        return None
    found = _dpkg_query("--search", str(path)) or _dpkg_query("--search", str(path).removeprefix("/usr"))
    if not found:
        return None
    owner = found.splitlines()[-1].partition(": ")[0]
    name, version, source = _dpkg_query("--show", "-f${Package} ${Version} ${source:Package}", owner).split()
    texts = list(Path("/usr/share/doc", name).glob("copyright"))
    cited = re.findall(rb"common-licenses/([\w.+-]*\w)", b"".join(text.read_bytes() for text in texts))
    texts += [text for each in sorted(set(cited)) for text in COMMON_LICENCES.glob(each.decode())]
    return Origin(name, version, "", f"apt-get source {source}", tuple(texts))


def origin_of(path: Path) -> Origin | None:
    return _from_conda(path.resolve()) or _from_dpkg(path.resolve())


def origins_in_cuda(toolkit: Path, version: str) -> list[Origin]:
    """Of the runtime and of NVTX's header, however the toolkit was installed."""
    parts = {"cuda_runtime": "**/libcudart_static.a", "nvtx": "**/nvtx3/nvToolsExt.h"}
    found = []
    for name, pattern in parts.items():
        # NVIDIA's Python packages have a licence each, and its installer has one for all.
        texts = (*toolkit.glob(f"*/nvidia_{name}-*/licenses/*"), *toolkit.glob("EULA*"))
        packaged = None if texts else next(filter(None, map(origin_of, toolkit.glob(pattern))), None)
        found.append(packaged or Origin(name, version, "", "NVIDIA's CUDA toolkit", texts))
    return found
