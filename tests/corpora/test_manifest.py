import shutil
import unicodedata
import zipfile

import pytest

from fhgbench.corpora import lilir, manifest
from fhgbench.corpora.annotated import load_annotated_recordings
from fhgbench.errors import InputError
from fhgbench.formats.point_table import write_track
from fhgbench.runtime.workspace import Workspace
from tests import samples


@pytest.fixture
def load_manifest(tmp_path):
    for name, label in zip("abcd", ("nod", "shake", "smile", "sad"), strict=True):
        write_track(tmp_path / f"{name}.csv", samples.make_gesture_track(label))

    def write_and_load(content, **options):
        (tmp_path / "clips.csv").write_bytes(content.encode())
        return manifest.load(tmp_path / "clips.csv", **options)

    return write_and_load


def describe_clips(corpus):
    return [(clip.id, clip.subject, clip.label, clip.start, clip.end) for clip in corpus.clips]


@pytest.mark.parametrize(
    "content",
    [
        "path,subject,label,start,end\na.csv,x,nod,0.5,1.25\nb.csv,y,no,,\n",
        "\ufeffMy study\r\n\r\nLabel ; Path;SUBJECT;Start;End;\r\nno;b.csv;y\r\n;;;\r\n nod ;.\\a.csv;x;0,5;1,25;\r\n",
        'path\tsubject\tlabel\tstart\tend\tnote\n"a.csv"\tx\tnod\t00:00:00.500\t0:01.25\thm\nb.csv\ty\tno\t\t\t\n',
    ],
)
def test_all_csv_dialects_give_the_same_clips(load_manifest, content):
    expected = [("a.csv@0.5-1.25", "x", "nod", 0.5, 1.25), ("b.csv", "y", "no", None, None)]
    assert describe_clips(load_manifest(content)) == expected


def test_subjects_and_labels_are_text(load_manifest):
    corpus = load_manifest("path,subject,label\na.csv,007,NA\nb.csv,7,None\nc.csv,7.0,1\n")
    assert [clip.subject for clip in corpus.clips] == ["007", "7", "7.0"]
    assert corpus.classes == ["1", "NA", "None"]


def test_paths_may_have_special_characters(load_manifest, tmp_path):
    name = "Çağrı's take=2, 50%.csv"
    (tmp_path / "a.csv").rename(tmp_path / unicodedata.normalize("NFD", name))
    (clip,) = load_manifest(f'path,subject,label\n"{name}",x,nod\n').clips
    assert clip.id == name and len(clip.track()) > 0


def test_all_errors_are_raised_together(load_manifest, tmp_path):
    shutil.copy(tmp_path / "a.csv", tmp_path / "copy.csv")
    (tmp_path / "c.csv").write_text((tmp_path / "c.csv").read_text()[:-99])
    rows = [
        "a.csv,x,nod,,",
        "copy.csv,y,nod,,",
        "gone.csv,x,nod,,",
        "b.csv,,nod,,",
        "b.csv,x,nod,2,1",
        "b.csv,x,Nod,0,900",
        "c.csv,x,nod,,",
        "a.csv,x,nod,,",
        ".,x,nod,,",
        "d.csv,x,nod,soon,",
    ]
    with pytest.raises(InputError) as raised:
        load_manifest("\n".join(["path,subject,label,start,end", *rows]))
    expected = [
        "lines 2 and 3 have the same recording",
        "gone.csv does not exist",
        "line 5: the subject is empty",
        "line 6: start '2' and end '1'",
        "'nod' and 'Nod'",
        "b.csv@0-900 lies beyond",
        "cut short",
        "lines 2 and 9 both list a.csv",
        "of frames",
        "line 11: 'soon' is not a number",
    ]
    assert [fragment for fragment in expected if fragment not in str(raised.value)] == []
    assert len(raised.value.messages) == len(expected)


def test_columns_override_the_arguments(load_manifest):
    clips = load_manifest("path,subject,label,fps,face\na.csv,x,nod,25,1\nb.csv,x,nod,,\n", fps=50).clips
    assert [(clip.recording.fps, clip.recording.face) for clip in clips] == [(25, 1), (50, None)]


def test_ratings_may_be_missing(load_manifest):
    corpus = load_manifest("path;subject;rating_agree;Rating think\na.csv;x;1,5;\nb.csv;y;3;4\n")
    assert [clip.ratings for clip in corpus.clips] == [{"agree": 1.5}, {"agree": 3, "think": 4}]


def test_a_missing_corpus_raises_with_instructions():
    with pytest.raises(InputError, match=r"Surrey.*synthetic_rated"):
        lilir.load()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Start (s),End (s)", "0.5,1.25"),
        ("start_time,end_time", "0.5,1.25"),
        ("startMs,endMs", "500,1250"),
        ("Onset [ms],Offset [ms]", "500,1250"),
        ("Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms", "00:00:00.500,00:00:01.250"),
        ("Start..s.,Stop..s.", "0.5,1.25"),
        ("onset,duration", "0.5,0.75"),
    ],
)
def test_time_columns_have_many_names_and_other_columns_are_named(load_manifest, caplog, header, cells):
    corpus = load_manifest(f"path,subject,label,{header},Total time\na.csv,x,nod,{cells},9\n")
    assert describe_clips(corpus) == [("a.csv@0.5-1.25", "x", "nod", 0.5, 1.25)]
    assert caplog.text.rstrip().endswith("ignored: 'Total time'")


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("end", "1", "line 2: the end has no start"),
        ("start,end", ",1", "line 2: the end has no start"),
        ("start_frame,end_frame", "1,9", "'start_frame' counts frames"),
        ("Start (fortnights),End (fortnights)", "1,2", "'Start .fortnights.' has an unknown unit"),
    ],
)
def test_an_incomplete_span_is_rejected(load_manifest, header, cells, message):
    with pytest.raises(InputError, match=message):
        load_manifest(f"path,subject,label,{header}\na.csv,x,nod,{cells}\n")


@pytest.mark.parametrize("span", ["0.5,1", ","])
def test_two_labels_may_share_a_span(load_manifest, span):
    corpus = load_manifest(f"path,subject,label,start,end\na.csv,x,nod,{span}\na.csv,x,smile,{span}\n")
    assert len({clip.id for clip in corpus.clips}) == 2
    (recording,) = load_annotated_recordings(corpus, Workspace())
    nod, smile = recording.events
    assert (nod.label, smile.label, nod.start, nod.end) == ("nod", "smile", smile.start, smile.end)


def test_a_manifest_from_r_may_list_a_table_with_any_suffix(load_manifest, tmp_path):
    (tmp_path / "a.csv").rename(tmp_path / "a b.openface")
    (clip,) = load_manifest('"path" "subject" "label" "start"\n"1" "a b.openface" "x" "nod" NA\n').clips
    assert (clip.id, clip.start, clip.video) == ("a b.openface", None, None)


def write_workbook(path, *worksheets):
    """Write a minimal .xlsx file. A cell is text, a number, or a 1-tuple of seconds that is formatted as a time."""

    def format_cell(cell):
        if isinstance(cell, str):
            return f'<c t="inlineStr"><is><t>{cell}</t></is></c>'
        return f'<c s="1"><v>{cell[0] / 86400}</v></c>' if isinstance(cell, tuple) else f"<c><v>{cell}</v></c>"

    schema, numbers = "http://schemas.openxmlformats.org/officeDocument/2006/relationships", range(len(worksheets))
    sheets = "".join(f'<sheet name="s{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
    links = "".join(f'<Relationship Id="r{n}" Type="{schema}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers)
    with zipfile.ZipFile(path, "w") as archive:
        root_link = f'<Relationship Id="r" Type="{schema}/officeDocument" Target="xl/workbook.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{root_link}</Relationships>")
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{schema}"><sheets>{sheets}</sheets></workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        styles = '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="47"/></cellXfs></styleSheet>'
        archive.writestr("xl/styles.xml", styles)
        for number, rows in enumerate(worksheets):
            body = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
            archive.writestr(f"xl/worksheets/{number}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>")


def test_a_workbook_is_read_from_its_only_worksheet_with_the_header(load_manifest, tmp_path):
    rows = [["My study"], ["Path", "Subject", "Label", "Start (s)", "End (s)"], ["a.csv", 7, "a, b", 0.5, (1.25,)]]
    write_workbook(tmp_path / "manifest.xlsx", [["notes"]], rows)
    assert describe_clips(manifest.load(tmp_path)) == [("a.csv@0.5-1.25", "7", "a, b", 0.5, 1.25)]
    write_workbook(tmp_path / "manifest.xlsx", rows, rows)
    with pytest.raises(InputError, match="2 worksheets"):
        manifest.load(tmp_path)
    (tmp_path / "manifest.xlsx").write_text("path,subject,label")
    with pytest.raises(InputError, match="cannot be read as a spreadsheet"):
        manifest.load(tmp_path)
