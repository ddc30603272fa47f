from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.face.events import Event
from eyeshine.hardware.formats import labels
from eyeshine.hardware.formats.labels import Labelled, read_labels
from eyeshine.hardware.support.errors import InputError

HEADING = "start_s,end_s,event,within_s\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"

    def of(content, offset_s=0.0):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labels(path, offset_s)

    return of


@pytest.mark.parametrize(
    ("content", "offset_s"),
    [
        (HEADING + "4,8.5,out of bed,3.5\n", 0),
        ("\ufeffNight 3\r\n\r\nEvent;Start (s);End (s);Within (s)\r\nout of bed;4,0;8,5;3,5\r\n;;;\r\n", 0),
        ("start_ms\tend_ms\tevent\twithin_ms\n4000\t8500\tout of bed\t3500\n".encode("utf-16"), 0),
        ('start,end,event,within\ns,s,,s\n104,108.5,"out of bed",3.5\n', -100),
        ("start,end,event,within_s\n1970-01-01T00:00:04Z,1970-01-01 00:00:08.5,out of bed,3.5\n", 0),
    ],
)
def test_tables_as_people_save_them(read, content, offset_s):
    (span,) = read(content, offset_s).spans
    assert span.events == (Event("out of bed", 4, 8.5, 3.5),)


def test_what_the_labels_say_of_each_moment(read):
    text = "start_s,end_s,event,allow,zone,eyes_closed,note\n0,2,,,road,,a\n2,4,distracted,yawn,lap\n3,4,,,,yes\n"
    labelled, both = read(text), (Event("distracted", 2, 4, 2), Event("yawn", 2, 4, None))
    assert labelled.along(np.array([0, 1.9999, 3, 4, 6.5])) == [
        Labelled((), "road", False),
        Labelled(both, "lap", False),
        Labelled(both, None, True),
        Labelled(both, None, False),
        Labelled((), None, False),
    ]
    assert labelled.unread == ("note",)
    assert read("start_s,end_s,zone\n0,2,road\n").along(np.array([1])) == [Labelled(None, "road", None)]
    assert read("start_s,end_s,event\n0,2,none\n").along(np.array([1])) == [Labelled((), None, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected the heading start_s,end_s,event"),
        (HEADING, "holds no span"),
        ("start,end,event\n1,2,a\n", "line 1: start names no unit"),
        ("start_s,end_s,what\n1,2,a\n", "line 1: has no column event"),
        ("start_s,start_ms,end_s,event\n1,1,2,a\n", "line 1: has the columns start_s and start_ms"),
        (HEADING + "1,2,a\n0:05,9,a\n", "line 3: start_s: expected a number, got '0:05'"),
        (HEADING + "1,,a\n", "line 2: its end is missing"),
        (HEADING + "1,inf,a\n", "line 2: its end is missing or too large"),
        (HEADING + "5,2,a\n", "line 2: its end is not after its start"),
        (HEADING + "1,2,a,-1\n", "line 2: within_s must be above 0"),
        (HEADING + "1,2,,1\n", "line 2: within_s must be above 0, and goes with an event"),
        (HEADING + "1,5,2,5,a,1\n", "line 2: has 6 values for 4 columns"),
        (HEADING + f"1,2,{'a' * 81}\n", "line 2: event: is longer than the limit of 80"),
        ((HEADING + "1,2,müde\n").encode("cp1252"), "line 2: event: is not in UTF-8"),
        ("start_s,end_s,eyes_closed\n1,2,0.5\n", "line 2: eyes_closed: expected 1, 0, true or false"),
        ("start_s,end_s,zone\n3,6,lap\n0,4,road\n", "line 2: its zone begins before that of line 3 ends"),
        (
            HEADING + "".join(f"{at / 30},{(at + 1) / 30},a\n" for at in range(60)),
            "line 34: over 32 events are open",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABELS_BYTES", 30)
    with pytest.raises(InputError, match="limit"):
        read(HEADING + "1,2,a\n")


_CELLS = st.sampled_from(
    ["", "1", "2.5", "-3", "1e400", "nan", "a", "none", '"', "2024-13-01T00", "1,5", "true"]
)


@given(st.lists(st.lists(_CELLS | st.text(max_size=3), max_size=7), max_size=4), st.sampled_from(",;\t"))
def test_any_cells_give_sound_spans_or_a_refusal(read, rows, separator):
    heading = ["start_s", "end_s", "event", "within_s", "zone", "eyes_closed"]
    with suppress(InputError):
        labelled = read("\n".join(map(separator.join, [heading, ["0", "1", "a"], *rows])))
        assert all(span.start_s < span.end_s < 1e10 for span in labelled.spans)
        assert labelled.along(np.arange(3.0))[0].events[0] == Event("a", 0, 1, 1)
