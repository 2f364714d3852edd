"""TIFFs as tifffile writes and reads them."""

import io

import tifffile


def written(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def book(pages, **file_options):
    """Of pairs of an array and its options."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **file_options) as writer:
        for array, options in pages:
            writer.write(array, **{"metadata": None, **options})
    return file.getvalue()


def parsed(data):
    return tifffile.TiffFile(io.BytesIO(data))


def pages_of(data):
    return [page.asarray() for page in parsed(data).pages]
