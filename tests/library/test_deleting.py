"""Whatever happens to a folder, deleting what `groups` marks loses no sound and no best copy.

Set `SAMESONG_SEEDS` to try more folders.
"""

import os
import random
import shutil
from dataclasses import dataclass, replace
from functools import cache

import pytest

from tests.masters import between, decoded, master, muted, save

SECONDS = 14
STEPS = 14
# Three songs, and a clean edit of the first: a sound of its own, though much like that one.
SOUNDS = [*(master(tune, SECONDS) for tune in range(3)), muted(master(0, SECONDS), 3)]
# From the best down: a suffix, and how a file of that grade is made.
GRADES = [
    (".flac", {}),
    (".mp3", {"bit_rate": 192_000}),
    (".mp3", {"bit_rate": 64_000}),
]


@dataclass(frozen=True)
class Truth:
    """What a file holds: the first `seconds` of a sound, at a grade."""

    sound: int
    grade: int = 0
    seconds: float = SECONDS


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    """The bytes of a file that is true to a `Truth`, and of a WAV that is decoded from that."""
    folder = tmp_path_factory.mktemp("contents")

    @cache
    def content(truth, as_wav=False):
        suffix, options = GRADES[truth.grade]
        path = save(
            folder / f"a{suffix}", SOUNDS[truth.sound][between(0, truth.seconds)], **options
        )
        return (save(folder / "a.wav", *decoded(path)) if as_wav else path).read_bytes()

    return content


class Folder:
    """Real files, and the truth about every content that they have had."""

    def __init__(self, root, content, seed):
        self.root, self.content, self.rng = root, content, random.Random(seed)
        self.truths, self.count = {}, 0
        for sound in self.rng.sample(range(len(SOUNDS)), 3):
            self.write(self.new_path(), Truth(sound))

    def files(self):
        """Every path that reaches a file. A link to a folder adds none."""
        return sorted(path for path in self.root.glob("*/*") if path.is_file())

    def truth(self, path):
        return self.truths[path.read_bytes()]

    def new_path(self):
        self.count += 1
        folder = self.root / self.rng.choice("abc")
        folder.mkdir(exist_ok=True)
        return folder / f"{self.count}.wav"  # the content decides the format

    def write(self, path, truth, as_wav=False):
        path.write_bytes(data := self.content(truth, as_wav))
        self.truths[data] = truth

    def move(self, path):
        path.rename(self.new_path())

    def move_folder_and_leave_a_link(self, path):
        if not (folder := path.parent).is_symlink():
            self.count += 1
            folder.symlink_to(folder.rename(self.root / f"moved {self.count}"))

    def symbolic_link(self, path):
        self.new_path().symlink_to(path)

    def hard_link(self, path):
        self.new_path().hardlink_to(path.resolve())

    def replace_by_link(self, path):
        if (other := self.rng.choice(self.files()).resolve()) != path.resolve():
            path.unlink()
            self.rng.choice([path.symlink_to, path.hardlink_to])(other)

    def copy(self, path):
        self.rng.choice([shutil.copy, shutil.copy2])(path, self.new_path())

    def overwrite(self, path):
        """Its time is kept, and a WAV's size too."""
        status, as_wav = path.stat(), path.read_bytes().startswith(b"RIFF")
        self.write(path, replace(self.truth(path), sound=self.rng.randrange(len(SOUNDS))), as_wav)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def cut_off(self, path):
        truth, data = self.truth(path), path.read_bytes()
        if truth.seconds == SECONDS:
            share = self.rng.choice([0.6, 0.94])
            path.write_bytes(data := data[: int(share * len(data))])
            self.truths[data] = replace(truth, seconds=share * SECONDS)

    def trim(self, path):
        if (truth := self.truth(path)).seconds == SECONDS:
            self.write(self.new_path(), replace(truth, seconds=self.rng.choice([9, 12.5])))

    def transcode(self, path):
        truth = self.truth(path)
        grade = self.rng.randrange(truth.grade, len(GRADES))
        self.write(self.new_path(), replace(truth, grade=grade), as_wav=self.rng.random() < 0.4)

    def delete(self, path):
        if len(self.files()) > 2:
            path.unlink()

    def change(self):
        changes = [self.move, self.move_folder_and_leave_a_link, self.symbolic_link]
        changes += [self.hard_link, self.replace_by_link, self.overwrite, self.cut_off, self.trim]
        changes += [self.delete, *[self.copy, self.transcode] * 3]
        if files := self.files():
            self.rng.choice(changes)(self.rng.choice(files))

    def best(self):
        """For each sound: the most of it that any file has, and the best grade of those files."""
        best = {}
        for truth in map(self.truth, self.files()):
            own = truth.seconds, -truth.grade
            best[truth.sound] = max(best.get(truth.sound, own), own)
        return best


@pytest.mark.parametrize("seed", range(int(os.environ.get("SAMESONG_SEEDS", 12))))
def test_deleting_what_is_marked_loses_nothing(library, music, content, seed):
    folder, deleted = Folder(music, content, seed), 0
    for _ in range(2):
        for _ in range(STEPS):
            folder.change()
            if folder.rng.random() < 0.2:
                library.add(music)
        library.add(music)
        for _ in range(folder.rng.choice([0, 2, 4])):  # which the library is not told of
            folder.change()
        before = folder.best()
        for member in (member for group in library.groups() for member in group.tracks):
            if member.duplicate_of or member.excerpt_of:
                os.unlink(member.path)  # noqa: PTH108
                deleted += 1
        assert folder.best() == before
    assert deleted and library.check().ok
