"""The package's own exceptions."""


class ImageError(Exception):
    """One image cannot be used. `index` is its place in the batch, or in a loader's source."""

    def __init__(self, name: str, cause: str, index: int = 0) -> None:
        super().__init__(name, cause, index)
        self.name, self.cause, self.index = name, cause, index

    def __str__(self) -> str:
        return f"{self.name if self.name.isprintable() else repr(self.name)}: {self.cause}"


class DeviceError(RuntimeError):
    """The GPU is missing or lost."""
