"""The loader, on the synthetic expressions saved in Cohn-Kanade's directory layout."""

import shutil

import numpy as np
import pytest
import xlwt
from numpy.testing import assert_allclose
from PIL import Image

from fhgbench.corpora import cohn_kanade, synthetic_expressions
from fhgbench.errors import InputError
from fhgbench.evaluation.protocols import SubjectKFold
from fhgbench.evaluation.rating_protocols import Presence
from fhgbench.features.appearance import Appearance
from tests.samples import make_dense_points

EMOTION_CODES = {"anger": 1, "contempt": 2, "disgust": 3, "fear": 4, "happiness": 5, "sadness": 6, "surprise": 7}
CLIPS = synthetic_expressions.load(n_subjects=2).clips[4:8]  # disgust and anger, then surprise and happiness
CLIP_IDS = ["S005_001", "S005_002", "S999_001", "S999_002"]


def write_numbers(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("".join(f"   {value:.7e}" for value in row) + "\r\n" for row in rows))


def get_active_units(clip):
    return [int(name[2:]) for name, is_active in clip.ratings.items() if is_active]


@pytest.fixture(scope="module")
def original_directory(tmp_path_factory):
    corpus_directory = tmp_path_factory.mktemp("ck")
    for name, clip in zip(CLIP_IDS, CLIPS, strict=True):
        relative_path = name.replace("_", "/")
        (directory := corpus_directory / "cohn-kanade-images" / relative_path).mkdir(parents=True)
        (directory / ".DS_Store").write_bytes(b"\0")
        all_points = make_dense_points(clip.track().points)
        for number, (frame, points) in enumerate(zip(clip.video.frames(), all_points, strict=True), 1):
            stem = f"{name}_{number:08d}"
            Image.fromarray(frame.image).convert("L" if "005" in name else "RGB").save(
                directory / f"{stem}.png", compress_level=1
            )
            write_numbers(corpus_directory / "Landmarks" / relative_path / f"{stem}_landmarks.txt", points)
        write_numbers(
            corpus_directory / "FACS_labels" / relative_path / f"{stem}_facs.txt",
            [(unit, unit % 3) for unit in get_active_units(clip)],
        )
        write_numbers(
            corpus_directory / "Emotions" / relative_path / f"{stem}_emotion.txt", [[EMOTION_CODES[clip.label]]]
        )
    return corpus_directory


@pytest.fixture
def corpus_directory(original_directory, tmp_path):
    return shutil.copytree(original_directory, tmp_path / "CK+ (copy)")


def find_single_file(corpus_directory, pattern):
    (file,) = corpus_directory.rglob(pattern)
    return file


def test_ck_plus_round_trips(original_directory):
    corpus = cohn_kanade.load(original_directory)
    assert corpus.classes == ["surprise", "happiness", "disgust", "anger"]
    for name, clip, source in zip(CLIP_IDS, corpus.clips, CLIPS, strict=True):
        assert (clip.id, clip.subject, clip.label, get_active_units(clip)) == (
            name,
            name[:4],
            source.label,
            get_active_units(source),
        )
        assert_allclose(clip.track().points, source.track().points, atol=1e-3)
    for index in (0, 3):
        assert_allclose(Appearance().extract(corpus.clips[index]), Appearance().extract(CLIPS[index]), atol=0.02)


def test_contempt_and_unlabelled_sequences_are_used_only_for_action_units(corpus_directory, caplog):
    write_numbers(find_single_file(corpus_directory, "S005_001*emotion.txt"), [[2]])
    find_single_file(corpus_directory, "S999_002*emotion.txt").unlink()
    corpus = cohn_kanade.load(corpus_directory)
    assert [clip.label for clip in corpus.clips] == ["", "anger", "surprise", ""]
    assert cohn_kanade.load(corpus_directory, contempt=True).clips[0].label == "contempt"
    (problem,) = SubjectKFold(n_folds=10, capped=True).problems(corpus, 0)
    assert (len(problem.clips), len(problem.splits)) == (2, 2) and "2 of 4 clips have a label" in caplog.text


def test_a_frame_without_landmarks_is_missing(corpus_directory):
    find_single_file(corpus_directory, "S005_001_00000003_landmarks.txt").unlink()
    assert np.flatnonzero(~cohn_kanade.load(corpus_directory).clips[0].track().face_mask).tolist() == [2]


def test_the_original_release_has_timecodes_a_spreadsheet_and_the_users_labels(corpus_directory):
    for directory in ("Landmarks", "FACS_labels", "Emotions"):
        shutil.rmtree(corpus_directory / directory)
    for file in corpus_directory.rglob("S005_001_*.png"):
        second, frame = divmod(int(file.stem[-8:]) + 24, 30)
        file.rename(file.with_name(f"S005_001_0120{34 + second}{frame:02d}.png"))
    with pytest.raises(InputError, match=r"dataset\.label_file"):
        cohn_kanade.load(corpus_directory)

    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("codes")
    for row, cells in enumerate(
        [["FACS codes"], [], [], ["Subject #", "Session #", "FACS Code"], [5, 1, "1+2+5d+L12"], [999, 2, 25]]
    ):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    workbook.save(corpus_directory / "Cohn-Kanade Database FACS codes_updated based on 2002 manual_revised.xls")
    (corpus_directory / "labels.csv").write_text(
        "\ufeffSubject;Sequence;Label\r\nS005;001;Fear\r\n999;1;7\r\n", "utf-8"
    )
    clips = cohn_kanade.load(corpus_directory, corpus_directory / "labels.csv").clips
    actual = [(clip.id, clip.label, get_active_units(clip)) for clip in clips]
    assert actual == [("S005_001", "fear", [1, 2, 5, 12]), ("S999_001", "surprise", []), ("S999_002", "", [25])]
    for frame, source in zip(clips[0].video.frames(), CLIPS[0].video.frames(), strict=True):
        assert frame.time == source.time and np.array_equal(
            frame.image[..., 0], Image.fromarray(source.image).convert("L")
        )
    with pytest.raises(InputError, match="tracker=facemesh"):
        clips[0].track()


@pytest.mark.parametrize(
    ("pattern", "text", "message"),
    [
        ("S005_001*emotion.txt", "9.0e+00", "Unknown emotion '9'"),
        ("S005_001*emotion.txt", "", "1 lines of 1 numbers"),
        ("S005_001*facs.txt", "1.2e+00 3", "not a whole number"),
        ("S005_001_00000002_landmarks.txt", "1 2\n" * 67, "68 lines of 2 numbers"),
        ("S005_001_00000002_landmarks.txt", "1 nan\n" * 68, "NaN"),
    ],
)
def test_the_error_names_a_damaged_file(corpus_directory, pattern, text, message):
    (file := find_single_file(corpus_directory, pattern)).write_text(text)
    with pytest.raises(InputError, match=f"{file.name}.*{message}"):
        cohn_kanade.load(corpus_directory).clips[0].track()


def test_duplicate_frames_and_labels_without_frames_are_rejected(corpus_directory):
    (corpus_directory / "labels.csv").write_text("subject,sequence,label\nS006,1,fear\n")
    with pytest.raises(InputError, match="S006_001 has a label but no frames"):
        cohn_kanade.load(corpus_directory, corpus_directory / "labels.csv")
    shutil.copytree(corpus_directory / "cohn-kanade-images/S005", corpus_directory / "backup")
    with pytest.raises(InputError, match="Keep one copy"):
        cohn_kanade.load(corpus_directory)


def test_each_unit_is_a_binary_problem_on_subject_folds(caplog):
    corpus = synthetic_expressions.load(n_subjects=12)
    corpus.clips[0].ratings["AU99"] = 1
    problems = Presence().problems(corpus, 0)
    assert len(problems) == 12 and "AU99" in caplog.text
    for problem in problems:
        expected = [clip.ratings[problem.target] for clip in corpus.clips]
        assert [clip.label == "high" for clip in problem.clips] == expected
        subjects = np.array([clip.subject for clip in problem.clips])
        assert [set(subjects[split.train]) & set(subjects[split.test]) for split in problem.splits] == [set()] * 10


def test_the_directory_of_a_misnamed_file_and_the_order_of_misprinted_units_decide(corpus_directory, inline):
    write_numbers(find_single_file(corpus_directory, "S005_001*facs.txt"), [(4, 0), (9, 0), (1.7, 0)])
    (file := find_single_file(corpus_directory, "S005_002*facs.txt")).unlink()
    write_numbers(file.with_name("S005_001_00000099_facs.txt"), [(4, 0), (7, 0), (1.5, 0), (17, 0)])
    for file in corpus_directory.rglob("S999*facs.txt"):
        write_numbers(file, [(4, 0)])
    shutil.rmtree(corpus_directory / "Landmarks")
    clips = cohn_kanade.load(corpus_directory).clips
    assert list(map(get_active_units, clips)) == [[4, 9, 17], [4, 7, 15, 17], [4], [4]]

    output = inline("task=fetch", "dataset=cohn_kanade", f"dataset.path='{corpus_directory}'").stdout
    expected_lines = ["4 clips of 2 subjects", "anger: 1 clips", "AU04: 4 clips", "AU15: 1 clips", "AU17: 2 clips"]
    assert [line for line in expected_lines if line not in output] == []

    write_numbers(file.with_name("S999_001_00000098_facs.txt"), [(5, 0)])
    with pytest.raises(InputError, match="different labels"):
        cohn_kanade.load(corpus_directory)
