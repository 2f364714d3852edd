"""The command's jobs on files and folders."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref
from dataclasses import dataclass
from typing import Any

from . import _library, _options
from ._errors import ImageError
from ._library import INPUT, Context, Job, OnFile, Options, c_string, library, note_texts, parse_pipeline, text_of
from ._sources import Path


@dataclass(frozen=True)
class Summary:
    total: int
    done: int
    failed: int
    resumed: int
    dropped: int
    bytes_read: int
    bytes_written: int
    seconds: float
    on_gpu: int  # the inputs with a phase that ran there
    failures: list[ImageError]
    notes: dict[str, int]  # how many inputs had each
    measurements: str  # lines on the whole set
    timings: list[tuple[str, str, float]]  # with `timings=True`: a phase or stage, its device and its seconds
    outputs: int = 0  # the pictures that were written
    grown: int = 0  # those that are larger than their input, where `optimize` is off and could help
    pages: int = 0  # with `pages`: those of the inputs that are done
    dropped_pages: int = 0  # and those that were left out of them


def _summary_of(found: _library.Summary, failures: list[ImageError]) -> Summary:
    progress = found.progress.contents
    counts = "total", "done", "failed", "resumed", "dropped", "bytes_read", "bytes_written", "seconds"
    timings = [found.timings[index].contents for index in range(found.timing_count)]
    return Summary(
        **{name: getattr(progress, name) for name in counts},
        on_gpu=found.on_gpu,
        outputs=found.outputs,
        grown=found.grown,
        pages=found.pages,
        dropped_pages=found.dropped_pages,
        failures=failures,
        notes={note_texts(1 << bit)[0]: inputs for bit, inputs in enumerate(found.notes) if inputs},
        measurements=text_of(found.measurements),
        timings=[(text_of(each.name), ("", "cpu", "gpu")[each.place], each.seconds) for each in timings],
    )


def run(inputs: Path | Iterable[Path], output: Path | None = None, stages: str = "", **options: Any) -> Summary:
    """Does what `imgpipe INPUTS -o OUTPUT -p STAGES` does. The options are the command's, with underscores.
    `variant` takes a dict of names and stages, `format` a list too, and `quality` a dict by format.

    A bad input fails alone and is listed in the summary; with `fail_fast` it raises ImageError. After Ctrl-C every
    output is whole or absent, and `resume=True` goes on from there.
    """
    for_images = _options.READING | _options.PROCESSING | _options.WRITING | _options.SEED
    image_members, job_members = _options.read_options(options, for_images, _options.JOB)
    failures: list[ImageError] = []

    def on_file(_: None, file: Any) -> None:
        if cause := file[0].error:
            failures.append(ImageError(os.fsdecode(file[0].input), text_of(cause)))

    pipeline = parse_pipeline(stages, image_members.get("keep_depth", False))
    names, found = _options.string_array(inputs), POINTER(_library.Summary)()
    job = Job(inputs=names, input_count=len(names), on_file=OnFile(on_file), **job_members)
    job.output = None if output is None else c_string(output)
    arguments = pipeline, byref(job), byref(Options(**image_members)), byref(found)
    # On another thread, because Python handles a signal only between calls on this one.
    with Context() as context:
        with ThreadPoolExecutor(1) as thread:
            try:
                status = thread.submit(library.imgpipe_run, context, *arguments).result()
            except BaseException:
                library.imgpipe_cancel(context)
                raise
        if failures and job.fail_fast and status in (INPUT, _library.OK):
            raise failures[0]
        context.check(status)
        return _summary_of(found.contents, failures)
