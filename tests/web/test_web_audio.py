"""Audio in Chromium: one upload, the real sound in step with the roll, and jobs for long files."""

import re

import numpy as np
import pytest
from browsing import watched_page
from playwright.sync_api import expect
from sounds import encode, piano, silence
from test_web_pages import browser, give, press, region  # noqa: F401

pytestmark = pytest.mark.slow

LONGEST_REQUEST = 14  # seconds
QUIET, PLAYED = 6, 7  # the tape's seconds of silence, and then of piano
# The element's clock, and the second of the roll that the playhead is on, in one frame.
POSITIONS = """([start, end]) => new Promise((resolve) => requestAnimationFrame(() => {
    const head = document.querySelector(".playhead");
    const share = head.offsetLeft / head.parentElement.clientWidth;
    resolve([document.querySelector("audio").currentTime, start + share * (end - start)]);
}))"""


@pytest.fixture(scope="module")
def tape():
    return np.concatenate([silence(QUIET), piano(PLAYED, cents=30)])


@pytest.fixture(scope="module")
def side():
    """Too long for a request. It is blank, so that no worker has to load the network."""
    return dropped(silence(LONGEST_REQUEST + 5), "side.aiff")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return tmp_path_factory.mktemp("archive")


@pytest.fixture(scope="module")
def site(start_server, archive):
    return start_server(max_request_audio_seconds=LONGEST_REQUEST, archive_roots=archive)


@pytest.fixture
def page(browser, site):  # noqa: F811
    with watched_page(browser, site.url, signed_in=False) as opened:
        opened.goto("/")
        yield opened


def dropped(samples, name):
    return {"name": name, "mimeType": "", "buffer": encode(samples, name[name.rindex(".") :])}


def assert_in_step(page, *, passing, span):
    page.locator("audio").evaluate(
        """(audio, passing) => new Promise((resolve, reject) => {
            audio.ontimeupdate = () => audio.currentTime > passing && !audio.seeking && resolve();
            setTimeout(() => reject(new Error(`The sound stands at ${audio.currentTime}`)), 30000);
        })""",
        passing,
    )
    heard, shown = page.evaluate(POSITIONS, span)
    assert heard > passing
    assert shown == pytest.approx(heard, abs=0.2)


def test_a_wav_is_sent_once_without_a_key_and_heard_in_step_with_the_roll(page, tape):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    wav = dropped(tape, "tape.wav")
    give(page, wav)
    answer = region(page, "Answer")
    expect(answer).to_contain_text("Transcribed from audio")
    assert int(re.search(r"(\d+) cents sharp", answer.inner_text())[1]) == pytest.approx(30, abs=8)
    expect(page.get_by_role("toolbar", name="Not piano").get_by_role("button")).to_have_text("Silence")
    expect(page.get_by_text("You hear the recording itself")).to_be_visible()
    large = [one.url for one in sent if int(one.all_headers()["content-length"]) == len(wav["buffer"])]
    assert len(large) == 1 < len(sent)

    press(page, "Play")
    assert_in_step(page, passing=0.3, span=(0, QUIET + PLAYED))
    page.get_by_label("Position").fill("9")
    assert page.locator("audio").evaluate("audio => audio.currentTime") >= 9
    assert_in_step(page, passing=9.2, span=(0, QUIET + PLAYED))
    page.keyboard.press("Escape")
    expect(page.locator("audio")).to_have_js_property("paused", True)


def test_no_piano_is_an_answer_and_an_unplayable_file_says_why_it_is_not_heard(page):
    give(page, dropped(silence(3), "blank.aiff"))
    expect(region(page, "Answer").get_by_role("heading")).to_have_text("No piano was found")
    expect(page.get_by_text("this browser cannot play the file")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_long_file_waits_for_a_key_can_be_cancelled_and_plays_its_listening_copy(page, site, side):
    give(page, side)
    waiting = region(page, "Transcribing")
    expect(waiting).to_contain_text("too long to transcribe without a key")
    press(waiting, "Cancel")
    expect(page.get_by_text("You cancelled the transcription of side.aiff")).to_be_visible()
    press(page, "Try again")
    press(waiting, "Sign in")
    page.get_by_label("Key", exact=True).fill(site.key)
    page.keyboard.press("Enter")
    expect(region(page, "Answer")).to_contain_text("No piano was found")
    jobs = site.http.get("/v1/jobs").json()["jobs"]
    assert [job["request"]["name"] for job in jobs if job["kind"] == "transcription"] == ["side.aiff"]
    press(page, "Play")
    assert_in_step(page, passing=0.3, span=(0, LONGEST_REQUEST + 5))
    expect(page.get_by_text("You hear the listening copy")).to_be_visible()

    page.goto(f"/#/job?id={jobs[0]['id']}")
    with page.expect_download() as download:
        press(page, "Download the notes")
    assert download.value.suggested_filename == "side.mid"
    assert download.value.path().read_bytes() == site.http.get(jobs[0]["result"]["midi"]).content


def test_a_folder_is_read_in_place_and_a_row_is_heard_from_its_start(page, site, archive, side):
    (archive / "Box 1").mkdir()
    (archive / "Box 1" / "side.aiff").write_bytes(side["buffer"])
    (archive / "Box 1" / "label.jpg").write_bytes(b"\xff\xd8\xff")
    (archive / "Box 1" / "list.csv").write_text("file,start,end\nside.aiff,15,18\n")
    page.goto(f"/#key={site.key}")
    page.get_by_role("link", name="Batches").click()
    page.get_by_label("Or a folder on the server").fill(str(archive / "Box 1"))
    press(page, "Start the batch")
    expect(page.get_by_role("heading", level=1)).to_have_text("Box 1")
    expect(region(page, "Passed over")).to_contain_text("label.jpg")
    expect(page.get_by_text("1 of 1 row attributed")).to_be_visible()
    page.get_by_role("link", name="side.aiff").click()
    press(page, "Play")
    assert page.locator("audio").evaluate("audio => audio.currentTime") >= 15
    assert_in_step(page, passing=15.3, span=(15, 18))
    expect(page.locator(".playhead")).to_be_hidden()
    assert 18 <= page.locator("audio").evaluate("audio => audio.currentTime") < 19
