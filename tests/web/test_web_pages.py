"""The web application in Chromium, against a real server and its worker."""

import csv
import io
import json
import re
from urllib.parse import urlencode
from zipfile import ZipFile

import numpy as np
import pytest
from browsing import chromium, watched_page
from playwright.sync_api import expect
from synthetic import play

from pianoprint.performance.writing import write_midi

MARKUP = '<img src=x onerror=alert(1)> & "Co" #1?'
PLAYERS = [MARKUP, "André Player", "Third Player"]


def recording(player, name="take.mid"):
    """A take that is not in the corpus."""
    return {"name": name, "mimeType": "audio/midi", "buffer": write_midi(play(player, 9))}


def corpus_zip():
    labels, packed = io.StringIO(), io.BytesIO()
    rows = csv.writer(labels)
    rows.writerow(["path", "performer", "title"])
    with ZipFile(packed, "w") as archive:
        for player, name in enumerate(PLAYERS):
            for take in range(4):
                archive.writestr(f"midi/{player}-{take}.mid", write_midi(play(player, take)))
                rows.writerow([f"midi/{player}-{take}.mid", name, f"<b>Take {take}"])
        archive.writestr("midi/<i>torn.mid", "not MIDI")
        rows.writerow(["midi/<i>torn.mid", MARKUP, ""])
        archive.writestr("labels.csv", labels.getvalue())
    return {"name": "Our Tapes.zip", "mimeType": "application/zip", "buffer": packed.getvalue()}


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def give(page, *files):
    with page.expect_file_chooser() as chooser:
        press(page, "Choose files")
    chooser.value.set_files(files)


@pytest.fixture(scope="module")
def browser():
    # Not for the whole run: while Playwright is open, no other test could start an event loop.
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def site(browser, start_server):
    """A server with the corpus `our-tapes` and the model `ours`, both made through the Train page."""
    server = start_server()
    with watched_page(browser, server.url) as page:
        page.goto("/#/train")
        expect(page.get_by_text("Upload a corpus first")).to_be_visible()
        page.get_by_label("Zip of recordings").set_input_files(corpus_zip())
        press(page, "Upload")
        page.get_by_role("link", name="Train on this corpus").click()
        page.get_by_label("Model name").fill("ours")
        page.get_by_text("Options").click()
        page.get_by_label("Seed").fill("7")
        press(page, "Start training")
        expect(page.get_by_role("link", name="Read the model card")).to_be_visible(timeout=240_000)
    return server


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site.url) as opened:
        yield opened


def test_a_recording_is_attributed_explained_heard_and_saved(page, site):
    file = recording(0, f"{MARKUP}.mid")
    expected = site.http.post("/v1/explanations?model=ours", content=file["buffer"]).json()
    page.goto("/")
    page.get_by_label("Model").select_option("ours")
    give(page, file)
    expect(region(page, "Answer").get_by_role("listitem").get_by_role("link").first).to_have_text(MARKUP)
    expect(region(page, "Answer")).to_contain_text(file["name"])
    domains = region(page, "Four ways of listening").get_by_role("heading", level=3)
    expect(domains).to_have_text(["Melody", "Harmony", "Rhythm", "Dynamics"])
    expect(page.locator(".mark.for")).to_have_count(len(expected["passages_for"]))
    assert page.locator("main img").count() == 0

    page.get_by_role("toolbar", name="Timeline").get_by_role("button").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    second = int(expected["attribution"]["segments"][1]["start"])
    expect(page.get_by_label("Playback")).to_contain_text(f"0:{second:02}")
    expect(page.locator(".playhead")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".playhead")).to_be_hidden()

    with page.expect_download() as download:
        press(page, "Download the result")
    saved = json.loads(download.value.path().read_text())
    assert saved == {"file": file["name"], **expected}

    page.get_by_label("Explain a pianist").select_option("Third Player")
    expect(page.get_by_role("heading", name="Weighs most against Third Player")).to_be_visible()


def test_several_files_a_bad_one_and_a_shortlist(page):
    page.goto("/#/attribute?model=ours")
    give(page, {"name": "notes.mid", "mimeType": "audio/midi", "buffer": b"words"}, recording(1))
    expect(page.get_by_role("alert")).to_contain_text("MIDI")
    press(page, "take.mid")
    ranking = region(page, "Answer").get_by_role("link")
    expect(ranking.first).to_have_text("André Player")
    page.get_by_text("Shortlist: everyone").click()
    page.get_by_role("checkbox", name="Third Player").check()
    expect(ranking).to_have_text(["Third Player"])


def test_a_dropped_file_that_is_too_short_gets_a_reason(page):
    page.goto("/")
    expect(page.get_by_text("Drop audio or MIDI files here")).to_be_visible()
    dragged = page.evaluate_handle(
        """bytes => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], "brief.mid"));
            return dragged;
        }""",
        list(write_midi(play(0, 0, seconds=2))),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dragged})
    expect(region(page, "Answer")).to_contain_text(re.compile("No name can be given.*short", re.IGNORECASE))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_slow_answer_does_not_replace_a_newer_one(page):
    held = []
    page.route("**/v1/attributions?model=default", lambda route: held.append(route))
    page.goto("/")
    with page.expect_request("**/v1/attributions?model=default"):
        press(page, "Try the example")
    page.get_by_label("Model").select_option("ours")
    expect(region(page, "Answer")).to_contain_text("Model ours")
    held[0].fulfill(response=held[0].fetch())
    page.wait_for_timeout(300)
    assert "Model ours" in region(page, "Answer").inner_text()


def test_a_pianist_is_found_shown_on_a_staff_and_heard_in_context(page):
    page.goto("/#/pianists?model=ours")
    people = page.get_by_role("list", name="Pianists").get_by_role("link")
    page.get_by_label("Find a pianist").fill("PLAYER, andre")
    expect(people).to_have_text([re.compile("André Player")])
    page.get_by_label("Find a pianist").fill("onerror")
    people.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

    for title in ("Typical patterns", "Typical voicings"):
        card = region(page, title).get_by_role("listitem").first
        names = card.locator(".names").inner_text().split()
        expect(card.locator(".abcjs-notehead")).to_have_count(len(names))
    press(card, "Hear")
    expect(page.get_by_label("Playback")).to_be_visible()
    press(card, "In context")
    expect(page.get_by_role("dialog")).to_contain_text("<b>Take")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Compare with another").click()
    page.get_by_label("Second pianist").select_option("Third Player")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP} and Third Player")
    assert page.locator("main img").count() == 0


def test_accidentals_and_octaves_reach_the_staff(page):
    page.goto("/")
    shape = {"kind": "pattern", "names": ["B♭4", "B4", "F♯5", "A3"], "pitches": [70, 71, 78, 57]}
    abc = page.evaluate("async shape => (await import('/web/scripts/music/abc.js')).toAbc(shape)", shape)
    assert abc.endswith("clef=treble\n_B =B ^F' A,|]")


def test_the_piano_sounds_at_pitch_and_falls_silent(page):
    page.goto("/")
    wave = page.evaluate(
        """async () => {
            const { Piano } = await import("/web/scripts/music/piano.js");
            const context = new OfflineAudioContext(1, 16000, 8000);
            new Piano(context).strike(69, 100, 0, 1);
            return [...(await context.startRendering()).getChannelData(0)];
        }"""
    )
    assert np.abs(np.fft.rfft(wave[:8000])).argmax() == pytest.approx(440, abs=1)
    assert 0.1 < np.abs(wave).max() < 1
    assert np.abs(wave[13000:]).max() < 0.001


def test_the_import_report_and_the_finished_job_can_be_read(page, site):
    page.goto("/#/corpus?name=our-tapes")
    expect(page.get_by_text("Using 12 of 13 recordings.")).to_be_visible()
    expect(region(page, "Pianists")).to_contain_text(MARKUP)
    expect(region(page, "Unreadable files")).to_contain_text("<i>torn.mid")
    page.get_by_role("link", name="← Train").click()
    page.get_by_role("link", name="Training: ours").click()
    expect(region(page, "Log")).to_contain_text("<i>torn.mid")
    job = site.http.get(f"/v1/jobs/{page.url.partition('id=')[2]}").json()
    assert job["request"]["options"]["seed"] == 7
    assert region(page, "Curves").get_by_role("img").count() == len(job["curves"]) > 0


def test_a_job_that_no_worker_takes_says_so_and_can_be_cancelled(page, site):
    asked = {"corpus": "our-tapes", "name": "stuck", "queue": "gpu"}
    job = site.http.post("/v1/training-jobs", json=asked).json()
    page.goto(f"/#/job?id={job['id']}")
    expect(page.locator(".message")).to_contain_text("GPU")
    press(page, "Cancel the job")
    expect(page.get_by_text("The job was cancelled")).to_be_visible()


def test_a_model_is_promoted_and_rolled_back(page, site):
    shipped, ours = (site.http.get(f"/v1/models/{name}").json()["version"] for name in ("default", "ours"))
    for name, label, version in (("ours", "Promote to default", ours), ("default", "Roll back", shipped)):
        page.goto(f"/#/model?name={name}")
        press(page, label)
        expect(page.locator(".message")).to_contain_text('"default" now answers')
        assert site.http.get("/v1/models/default").json()["version"] == version


def test_a_link_to_nobody_says_what_is_wrong(page):
    page.goto("/#/pianist?model=ours&name=Andre+Playr")
    expect(page.get_by_role("alert")).to_contain_text("André Player")


def archive_zip(absent=0):
    """Rows: right, mislabelled, unlabelled, a copy of the first, torn, missing. One file has no row."""
    sheet, packed = io.StringIO(), io.BytesIO()
    rows = csv.writer(sheet, delimiter=";")
    rows.writerow(["Shelf", "Where <b>", "Performer", "Start", "End"])
    rows.writerow(["007", "right.mid", PLAYERS[1], "", ""])
    rows.writerow(["008", "<i>wrong.mid", PLAYERS[2], "0:10", "0:55"])
    rows.writerow(["009", "bare.mid", "", "", ""])
    rows.writerow(["010", "copy.mid", "Nobody Known", "", ""])
    rows.writerow(["011", "torn.mid", "", "", ""])
    rows.writerows([f"A{n}", f"absent-{n}.mid", "", "", ""] for n in range(1 + absent))
    with ZipFile(packed, "w") as archive:
        takes = {"right": (1, 9), "<i>wrong": (0, 9), "bare": (2, 9), "copy": (1, 9), "stray": (2, 10)}
        for name, take in takes.items():
            archive.writestr(f"{name}.mid", write_midi(play(*take)))
        archive.writestr("torn.mid", "not MIDI")
        archive.writestr("catalogue.csv", sheet.getvalue())
    return {"name": "Reels <b>.zip", "mimeType": "application/zip", "buffer": packed.getvalue()}


def saved_by(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path().read_bytes()


def only(page, label):
    page.get_by_role("group", name="Show only").get_by_role("button", name=re.compile(f"^{label}")).click()


@pytest.fixture(scope="module")
def batch(browser, site):
    """The address of a finished batch of 67 rows, sent through the Batches page."""
    with watched_page(browser, site.url) as page:
        page.goto("/#/batches")
        page.get_by_label("Zip of recordings").set_input_files(archive_zip(absent=60))
        page.get_by_label("Model", exact=True).select_option("ours")
        press(page, "Start the batch")
        expect(page.get_by_role("alert")).to_contain_text("column")
        page.get_by_label("File name").fill("Where <b>")
        page.get_by_label("Identifier").fill("Shelf")
        press(page, "Start the batch")
        expect(page.get_by_text("5 of 67 rows attributed")).to_be_visible()
        expect(page.locator(".badge.succeeded")).to_be_visible()
        return page.url.partition("id=")[2]


def test_a_batch_is_filtered_paged_and_exported(page, site, batch):
    page.goto("/#/batches")
    page.get_by_role("link", name="Reels <b>").click()
    rows = region(page, "Rows").locator("tbody tr")
    expect(rows).to_have_count(50)
    expect(rows.first).to_contain_text("copy.mid")  # one performance under two names
    page.get_by_label("Order").select_option("catalogue")
    expect(rows.first).to_contain_text("007")
    press(page, "Next page")
    expect(rows).to_have_count(17)
    page.reload()
    expect(rows.last).to_contain_text("stray.mid")
    for label, files in {
        "Doubted": ["<i>wrong.mid"],
        "Unknown performer": ["copy.mid"],
        "Same performance": ["right.mid", "copy.mid"],
        "Failed": ["torn.mid"],
        "Files without a row": ["stray.mid"],
    }.items():
        only(page, label)
        expect(rows.get_by_role("link")).to_have_text(files)
    address = f"/v1/batches/{batch}/results"
    assert saved_by(page, "CSV") == site.http.get(address, params={"format": "csv"}).content
    for label, sign in {
        "JSON Lines": b'"right.mid"',
        "PBCore": b"<pbcore",
        "Linked Art": b"linked.art",
    }.items():
        assert sign in saved_by(page, label)
    assert b"<datafield" in saved_by(page, "MARCXML")
    hers = (
        b'<collection xmlns="http://www.loc.gov/MARC21/slim"><record>'
        b"<leader>00000njm a2200000 i 4500</leader>"
        b'<controlfield tag="001">009</controlfield></record></collection>'
    )
    page.get_by_label("Your own records").set_input_files(
        {"name": "a.xml", "mimeType": "text/xml", "buffer": hers}
    )
    decision = f"/v1/batches/{batch}/rows/3/decision"
    site.http.put(decision, json={"action": "accepted"}).raise_for_status()
    assert b"Third" in saved_by(page, "Add to my MARC records")
    site.http.delete(decision).raise_for_status()


def test_rows_are_heard_and_decided_from_the_keyboard(page, site, batch):
    def decision(number):
        return site.http.get(f"/v1/batches/{batch}/rows/{number}").json()["decision"]

    title, decided = page.get_by_role("heading", level=1), page.locator(".decided")
    page.goto(f"/#/batch?id={batch}&only=undecided&order=catalogue")
    page.get_by_role("link", name="right.mid").click()
    expect(page.get_by_role("link", name="Row 4: copy.mid")).to_be_visible()
    page.keyboard.type("an")  # the decided row leaves this list, and none may be skipped for that
    expect(title).to_have_text("<i>wrong.mid")
    assert (decision(1)["action"], decision(1)["performer"]) == ("accepted", PLAYERS[1])
    expect(region(page, "Catalogue says")).to_contain_text("Where <b>")
    expect(page.locator(".roll")).to_be_visible()
    page.keyboard.press("l")
    expect(page.locator("#transport")).to_contain_text("0:10")
    page.keyboard.press("r")
    expect(decided).to_contain_text("Rejected")
    page.keyboard.press("u")
    expect(decided).to_have_count(0)
    assert decision(2) is None
    page.get_by_label("Note").fill("<b>an urn</b>")
    page.keyboard.press("Escape")
    page.keyboard.press("k")
    expect(decided).to_contain_text("<b>an urn</b>")
    expect(decided).to_contain_text(decision(2)["reviewer"])
    assert decision(2)["performer"] == PLAYERS[2]
    page.keyboard.press("n")
    expect(title).to_have_text("bare.mid")
    page.keyboard.type("cUna Karp\n")
    expect(decided).to_contain_text("Corrected Una Karp")
    page.get_by_role("link", name="Reels <b>").click()
    expect(page.get_by_role("button", name="Undecided 64", pressed=True)).to_be_visible()
    # A pianist of a corpus needs two recordings.
    second = {"action": "corrected", "performer": "Una Karp"}
    site.http.put(f"/v1/batches/{batch}/rows/67/decision", json=second).raise_for_status()
    page.get_by_label("Corpus name").fill("reviewed")
    press(page, "Make the corpus")
    expect(region(page, "Pianists")).to_contain_text("Una Karp")


def test_an_upload_and_then_its_batch_are_deleted(page, site):
    asked = {"model": "ours", "file_column": "Where <b>"}
    job = site.http.post("/v1/batches", params=asked, content=archive_zip()["buffer"]).json()
    page.goto(f"/#/batch?id={job['id']}")
    press(page, "Delete the upload")
    expect(page.get_by_text("The upload has been deleted")).to_be_visible()
    page.get_by_role("link", name="bare.mid").click()
    expect(page.get_by_text("nothing to hear")).to_be_visible()
    page.go_back()
    press(page, "Delete the batch")
    expect(page.get_by_role("heading", level=1)).to_have_text("Batches")
    assert site.http.get(f"/v1/batches/{job['id']}").status_code == 404


def test_one_attribution_is_saved_for_a_catalogue(page):
    page.goto("/#/attribute?model=ours")
    give(page, recording(2, "reel 5.mid"))
    page.get_by_text("For a catalogue").click()
    records = {label: saved_by(page, label) for label in ("CSV", "MARCXML", "PBCore", "Linked Art")}
    assert all(b"reel 5" in record for record in records.values())
    assert b"Third" in records["CSV"]
    assert b'tag="700"' not in records["MARCXML"]  # so small a model is never sure enough for a name field


def test_every_page_fits_a_phone(page, batch):
    page.set_viewport_size({"width": 390, "height": 800})
    pianist = f"pianist?{urlencode({'model': 'ours', 'name': MARKUP})}"
    for address, heading in {
        "pianists": "Pianists",
        pianist: MARKUP,
        "compare?model=ours": " and ",
        "standards?blend=composer": "Standards",
        "continuo": "Continuo",
        "train": "Train",
        "batches": "Batches",
        f"batch?id={batch}": "Reels",
        f"row?id={batch}&number=2": "wrong",
        "corpus?name=our-tapes": "Corpus",
        "model?name=default": "Model",
        "attribute": "Who",
    }.items():
        page.goto(f"/#/{address}")
        expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address
    give(page, recording(0, f"{'long' * 30}.mid"))
    expect(region(page, "Four ways of listening")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_key_is_asked_for_and_names_the_reviewer(page, site, batch):
    def add_key(name, *scopes):
        return site.http.post("/v1/keys", json={"name": name, "scopes": scopes}).json()["key"]

    def sign_in(key):
        page.get_by_label("Key", exact=True).fill(key)
        press(page, "Sign in")

    reader = add_key("reader", "attribute")
    first, second = (add_key(name, "attribute", "curate") for name in ("Zoë", "Zoë again"))
    page.context.clear_cookies()
    page.goto(f"/#/row?id={batch}&number=4")
    sign_in("not a key")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    sign_in(reader)
    expect(page.get_by_role("alert")).to_contain_text("No batch")  # it is someone else's
    press(page, "Sign out")
    sign_in(first)
    expect(page.get_by_text("Signed in as Zoë")).to_be_visible()
    expect(page.locator(".roll")).to_be_visible()
    page.get_by_label("Note").fill("Typed before the key was revoked")
    site.http.delete("/v1/keys/Zoë").raise_for_status()
    press(page, "Keep Nobody Known")
    sign_in(second)
    expect(page.locator(".decided")).to_contain_text(re.compile("Zoë again.*Typed before"))
