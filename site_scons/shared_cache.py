"""SCons's cache of built files, made to serve builds in different folders."""

import hashlib
import os
from typing import Any

from SCons.CacheDir import CacheDir


class SharedCache(CacheDir):  # type: ignore[misc]
    """The stock key holds the target's path. This one holds only what the file is made from, and how."""

    def cachepath(self, node: Any) -> tuple[str | None, str | None]:
        if not self.is_enabled():
            return None, None
        command = bytes(node.get_executor().get_contents()).decode(errors="replace")
        recipe = f"{node} {command}".replace(f"{node.get_env()['build_dir']}/", "")
        sources = [child.get_csig() for child in node.children()]
        key = hashlib.sha256(repr((recipe, sources)).encode()).hexdigest()
        folder = os.path.join(self.path, key[:2].upper())
        return folder, os.path.join(folder, key)
