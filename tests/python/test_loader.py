"""Loader: its sources, its order, ranks, states and bad files."""

import gc
import json
import os
import shutil
import tarfile
from itertools import islice
from pathlib import Path

import imgpipe
import numpy as np
import pytest
from pictures import RANDOM, SMALL, file_of, noise, on_host, small, thread_count, threads_return_to, write_tar


def make(source, stages=SMALL, **options):
    return imgpipe.Loader(source, stages, **{"batch_size": 4, "device": "cpu", "gpu_memory": "32M", **options})


def order_of(batches):
    return [index for batch in batches for index in batch.indices.tolist()]


def samples_of(batches):
    return [
        (index, drawn, image.tobytes())
        for batch in batches
        for index, drawn, image in zip(batch.indices.tolist(), batch.drawn, on_host(batch.images), strict=True)
    ]


@pytest.fixture(scope="module")
def shards(tmp_path_factory, tree):
    """Of 10, 10 and 3 samples, each in another kind of tar, with names too long for the plain header."""
    folder = tmp_path_factory.mktemp("shards")
    for number, kind in enumerate((tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT)):
        members = {"README": b"no sample", "notes.txt": b"no image"}
        for index, path in list(enumerate(tree[1]))[10 * number :][:10]:
            stem = f"{'long.é' * 18}/{index}"
            members |= {f"{stem}.cls": b"%d\n" % (index % 5), f"{stem}.jpg": path.read_bytes()}
            members |= {f"{stem}.txt": b"caption %d" % index} if index != 7 else {}
        write_tar(folder / f"train-{number:02}.tar", members, kind)
    return f"{folder}/train-{{00..02}}.tar"


@pytest.mark.parametrize("to", ["numpy", "dlpack"])
def test_a_folder_gives_pillows_pixels_and_its_classes(tree, device, to):
    root, paths = tree
    loader = make(root, device=device, to=to, shuffle=True)
    batches = list(loader)  # all held, while the later ones are made
    assert loader.classes == ["ant", "bee", "cat"] and [len(batch) for batch in batches] == [4, 4, 4, 4, 4, 3]
    assert len(loader) == 6 and sorted(order_of(batches)) == list(range(23)) != order_of(batches)
    for batch in batches:
        assert np.array_equal(on_host(batch.images), [small(paths[index]) for index in batch.indices])
        assert [loader.classes[label] for label in batch.labels] == [paths[i].parent.name for i in batch.indices]
        assert {row["ran"]["stages"] for row in batch.rows} == {device} and batch.geometry.shape == (len(batch), 6)


def test_links_are_followed_and_other_files_passed_over(tree, tmp_path):
    for name in ("b/deep", "empty", ".hidden"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "a").symlink_to(tree[0] / "cat")
    (tmp_path / "b/deep/loop").symlink_to(tmp_path)
    for name in ("b/z.JPG", "b/deep/a.png", "b/._z.JPG", ".hidden/a.jpg", "loose.jpg"):
        (tmp_path / name).write_bytes(file_of(noise(8, 8)))
    (tmp_path / "b/z.txt").write_text("zed")
    loader = make(tmp_path, batch_size=99, fields=["txt"])
    (batch,) = loader
    assert loader.classes == ["a", "b", "empty"] and batch.labels.tolist() == [0] * 7 + [1, 1]
    assert [Path(row["input"]).name for row in batch.rows[7:]] == ["z.JPG", "a.png"]
    assert batch.fields == {"txt": [None] * 7 + [b"zed", None]}
    flat = make(tree[0] / "cat")
    assert flat.classes is None and flat.sample_count == 7 and next(iter(flat)).labels is None


def test_a_sequence_takes_labels(tree):
    paths = tree[1][:5]
    (batch,) = make([*paths[:3], *(path.read_bytes() for path in paths[3:])], labels=[9, 8, 7, 6, 5], batch_size=5)
    assert np.array_equal(batch.images, list(map(small, paths))) and batch.labels.tolist() == [9, 8, 7, 6, 5]


@pytest.mark.parametrize("shuffle", [False, True, 3])
def test_tars_are_read_as_they_are(shards, tree, device, shuffle):
    batches = list(make(shards, device=device, shuffle=shuffle, fields=["txt"]))
    assert sorted(order_of(batches)) == list(range(23)) and (order_of(batches) != list(range(23))) == bool(shuffle)
    for batch in batches:
        assert np.array_equal(batch.images, [small(tree[1][index]) for index in batch.indices])
        assert np.array_equal(batch.labels, batch.indices % 5)
        assert batch.fields["txt"] == [None if index == 7 else b"caption %d" % index for index in batch.indices]
        assert batch.rows[0]["input"].endswith(f"{batch.indices[0] // 10}.tar/{'long.é' * 18}/{batch.indices[0]}.jpg")


def test_a_window_keeps_reads_near_each_other(shards):
    loader, first_shards = make(shards, "crop:1 rgb", shuffle=3, batch_size=23), set()
    for epoch in range(12):
        loader.set_epoch(epoch)
        order = np.array(order_of(loader))
        first_shards.add(order[0] // 10)
        for shard in range(3):
            (places,) = np.nonzero(order // 10 == shard)
            assert np.ptp(places - order[places]) <= 4
    assert first_shards == {0, 1, 2}


def test_a_hard_link_in_a_tar_is_a_sample(tmp_path):
    data, link = file_of(noise(9, 9)), tarfile.TarInfo("b.jpg")
    link.type, link.linkname = tarfile.LNKTYPE, "a.jpg"
    with tarfile.open(write_tar(tmp_path / "a.tar", {"a.jpg": data}), "a") as archive:
        archive.addfile(link)
    assert np.array_equal(next(iter(make(tmp_path / "a.tar"))).images, [small(data)] * 2)


def test_sources_that_cannot_serve_are_refused(tree, workplace):
    image = file_of(noise(40, 40))
    whole = write_tar(workplace / "whole.tar", {"a.jpg": image, "b.jpg": image}).read_bytes()
    (workplace / "cut.tar").write_bytes(whole[:900])
    (workplace / "cut-between.tar").write_bytes(whole[: whole.index(b"b.jpg")])
    (workplace / "damaged.tar").write_bytes(whole.replace(b"b.jpg", b"c.jpg"))
    write_tar("packed.tar.gz", {"a.jpg": image}, mode="w:gz")
    write_tar("word.tar", {"a.jpg": image, "a.cls": b"cat"})
    write_tar("some.tar", {"a.jpg": image, "a.cls": b"1", "b.jpg": image})
    os.mkdir("empty")
    for source, options, words in [
        ("cut.tar", {}, "cut short in 'a.jpg'"),
        ("cut-between.tar", {}, "cut short"),
        ("damaged.tar", {}, "header is damaged"),
        ("packed.tar.gz", {}, "compressed"),
        ("word.tar", {}, "a.cls.*no whole number"),
        ("some.tar", {}, "b.jpg' has no .cls"),
        ("empty", {}, "no image"),
        (tree[0], {"labels": [1, 2]}, "23 samples"),
        (tree[0], {"shuffle": 100}, "for tar shards"),
        (tree[0], {"rank": 2, "world_size": 2}, "not below"),
        (tree[0], {"batch_size": 0}, "at least 1"),
    ]:
        with pytest.raises(ValueError, match=words):
            make(source, **options)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        make("nowhere")
    loader = make("whole.tar")
    os.truncate("whole.tar", len(image) + 1024)
    with pytest.raises(imgpipe.ImageError, match="whole.tar/b.jpg: the file has"):
        list(loader)


def test_order_and_draws_depend_on_seed_epoch_and_index_alone(tree, device):
    def epoch(number=1, **options):
        loader = make(tree[0], RANDOM, **{"shuffle": True, "seed": 3, **options})
        loader.set_epoch(number)
        return samples_of(loader)

    expected = epoch()
    assert epoch(device=device, to="dlpack", threads=3, batch_size=7, prefetch=0) == expected
    assert sorted(epoch(shuffle=False)) == sorted(expected)
    for rank in range(3):
        assert epoch(rank=rank, world_size=3, even=False) == expected[rank::3]
    for other in (epoch(2), epoch(seed=4)):
        assert [sample[0] for sample in other] != [sample[0] for sample in expected]
        assert len(set(other) & set(expected)) < 3
    for index, drawn, pixels in expected:
        assert imgpipe.load(tree[1][index], drawn).tobytes() == pixels


def test_a_shuffle_favours_no_place():
    from imgpipe._order import permutation

    counts = np.zeros((8, 8))
    for epoch in range(4000):
        counts[np.arange(8), permutation(8, 0, epoch)] += 1
    assert ((counts - 500) ** 2 / 500).sum() < 100  # chi-squared, of 49 degrees of freedom


@pytest.mark.parametrize("world_size", [2, 5, 30])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_get_equally_many_batches(tree, world_size, drop_last, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", str(world_size))
    share, seen = -(-23 // world_size), []
    for rank in range(world_size):
        monkeypatch.setenv("RANK", str(rank))
        loader = make(tree[0], shuffle=True, drop_last=drop_last)
        sizes = [len(batch) for batch in loader]
        assert len(loader) == len(sizes) and sum(sizes) == (share // 4 * 4 if drop_last else share)
        uneven = make(tree[0], shuffle=True, even=False)
        seen += order_of(batches := list(uneven))
        assert len(uneven) == len(batches)
    assert sorted(seen) == list(range(23))


@pytest.mark.parametrize("ranks", [{}, {"rank": 1, "world_size": 2}])
def test_a_state_goes_on_with_the_next_batch(tree, ranks):
    loader = make(tree[0], RANDOM, shuffle=True, seed=9, **ranks)
    loader.set_epoch(2)
    states, batches = [loader.state_dict()], []
    for batch in loader:
        batches.append(batch)
        states.append(json.loads(json.dumps(loader.state_dict())))
    for step, state in enumerate(states):
        restored = make(tree[0], RANDOM, shuffle=True, **ranks)
        restored.load_state_dict(state)
        assert restored.state_dict() == state
        restored.set_epoch(restored.epoch)
        assert samples_of(restored) == samples_of(batches[step:])
        assert samples_of(restored) == samples_of(batches)


def test_a_state_reads_no_earlier_sample(tree, tmp_path):
    root = shutil.copytree(tree[0], tmp_path / "moved")
    loader, restored = make(tree[0], shuffle=True), make(root, shuffle=True, batch_size=5)
    expected, seen = order_of(loader), order_of(islice(loader, 2))
    for index in seen:
        (root / tree[1][index].relative_to(tree[0])).unlink()
    restored.load_state_dict(loader.state_dict())
    assert seen + order_of(restored) == expected


def test_states_of_version_1_keep_their_meaning(tree, shards):
    for source, stored in zip(
        (tree[0], shards), json.loads(Path(__file__).with_name("states.json").read_text()), strict=True
    ):
        loader = make(source, RANDOM, shuffle=stored["state"]["shuffle"])
        loader.load_state_dict(stored["state"])
        batches = list(loader)
        assert order_of(batches) == stored["indices"] and batches[0].drawn == stored["drawn"]


def test_a_state_of_something_else_is_refused(tree):
    loader = make(tree[0], shuffle=True)
    state = loader.state_dict()
    for change in ({"version": 2}, {"samples": 24}, {"names": 1}, {"shuffle": False}, {"seen": 24}, {"epoch": -1}):
        with pytest.raises(ValueError, match="state"):
            loader.load_state_dict(state | change)
    assert loader.state_dict() == state


@pytest.mark.parametrize("to", ["numpy", "dlpack"])
def test_bad_files_raise_or_are_replaced(tree, device, to):
    sources = [b"junk" if index in (0, 9, 10) else path for index, path in enumerate(tree[1])]
    with pytest.raises(imgpipe.ImageError, match="image 0: .*not an image"):
        list(make(sources, device=device, to=to))
    loader = make(sources, device=device, to=to, on_error="replace", labels=np.arange(23) * 2)
    batches = list(loader)
    order = order_of(batches)
    assert [place for place, index in enumerate(order) if place != index] == [0, 9, 10] and len(order) == 23
    for batch in batches:
        assert np.array_equal(on_host(batch.images), [small(sources[index]) for index in batch.indices])
        assert np.array_equal(batch.labels, batch.indices * 2)
    assert order_of(loader) == order == order_of(make(sources, on_error="replace", batch_size=9))
    assert [failure.index for failure in loader.failures] == [0, 9, 10]
    assert order_of(make(sources, on_error="skip")) == [index for index in range(23) if index not in (0, 9, 10)]
    with pytest.raises(imgpipe.ImageError, match="100 others"):
        list(make([b"junk"], on_error="replace"))


def test_channels_last_only_changes_the_memorys_order(tree, device):
    planar = next(iter(make(tree[0], RANDOM + " planar")))
    batch = next(iter(make(tree[0], RANDOM + " planar", channels_last=True, device=device, to="dlpack")))
    images = on_host(batch.images)
    assert np.array_equal(images, planar.images) and images.transpose(0, 2, 3, 1).flags.c_contiguous
    assert batch.drawn == planar.drawn


def test_every_way_out_releases_the_threads(tree):
    gc.collect()
    before, loader = thread_count(), make(tree[0], threads=4)
    for first in loader:
        batch = first
        assert thread_count() > before
        break
    assert threads_return_to(before)
    with loader:
        unfinished = iter(loader)
        next(unfinished)
    assert threads_return_to(before) and list(unfinished) == []
    assert np.array_equal(batch.images, list(map(small, tree[1][:4])))
    assert len(list(loader)) == 6
    del loader
    assert threads_return_to(before)
