"""The shipped chart model through the routes, the command, the library and the registry."""

import asyncio
import csv
import io
import json
from urllib.parse import quote
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

import pianoprint
from pianoprint.charts.model import ChartModel
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main
from pianoprint_services.rpc.remote import Remote
from pianoprint_services.runtime.problems import RefusalError
from pianoprint_services.stages.charts import MapCharts

ANALYSES = "/v1/charts/analyses"
CHART = b"| Fm7 | Bb7 | Ebmaj7 | Cm7 | Fm7 | Bb7 | Eb6 | % |"
SONGS = (
    "One=Me=Swing=C=n=[T44D-7 |G7 |C^7 |C6 Z",
    "Void=Me=Swing=C=n=[T44",
    "Two=Me=Swing=F=n=[T44G-7 |C7 |F6 Z",
)
PLAYLIST = "irealbook://" + quote("=".join(SONGS))


def run(*arguments, **more):
    return CliRunner().invoke(main, ["charts", "analyse", *map(str, arguments)], **more)


def test_route_command_and_library_agree_and_the_answer_is_cached(server):
    raw = server.http.post(ANALYSES, content=CHART).raise_for_status()
    form = server.http.post(ANALYSES, files={"file": ("tune.txt", CHART)})
    assert (raw.headers["x-cache"], form.headers["x-cache"], form.content) == ("miss", "hit", raw.content)
    [analysis] = raw.json()["charts"]
    assert analysis["tonality"] == "Eb major"
    assert json.loads(run("-", "--format", "json", input=CHART).stdout) == {"file": "-", **analysis}
    [result] = pianoprint.analyse_charts(CHART)
    assert result.analysis.model_dump(mode="json") == analysis
    assert "Eb major" in run("-", input=CHART).stdout


def test_a_bad_chart_keeps_its_place_in_a_playlist(server):
    one, void, two = server.http.post(ANALYSES, content=PLAYLIST).json()["charts"]
    assert (one["title"], void["title"], two["title"]) == ("One", "Void", "Two")
    assert "error" in void
    result = run(PLAYLIST, "--format", "csv")
    rows = [(row["title"], bool(row["error"])) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert (result.exit_code, rows) == (1, [("One", False), ("", True), ("Two", False)])


def test_the_command_goes_on_past_bad_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_MAX_CHART_BYTES", "100")
    with ZipFile(tmp_path / "tunes.zip", "w") as archive:
        for name, data in {"a.txt": CHART * 3, "b.txt": CHART, "__MACOSX/._b.txt": b"\0"}.items():
            archive.writestr(name, data)
    result = run(tmp_path / "absent.txt", tmp_path / "tunes.zip", "--format", "json")
    absent, large, good = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, set(absent), good["tonality"]) == (1, {"file", "error"}, "Eb major")
    assert "PIANOPRINT_MAX_CHART_BYTES" in large["error"]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 422), (b"MThd\0\0\0\6", 422), (b" " * (2**25 + 1), 413)],
    ids=["empty", "midi", "huge"],
)
def test_an_unusable_file_is_refused(server, body, status):
    assert server.http.post(ANALYSES, content=body).status_code == status


def test_maps_have_a_place_for_each_standard(server):
    maps = server.http.get("/v1/charts/maps").json()
    assert len(maps["maps"]["year"]) == len(maps["standards"]) > 1000
    [listed] = server.http.get("/v1/models?family=charts").json()["models"]
    assert (listed["version"], listed["family"]) == (maps["model"]["version"], "charts")


@pytest.mark.parametrize(
    "target",
    [
        f"POST {ANALYSES}?model=default",
        "GET /v1/charts/maps?model=default",
        "POST /v1/attributions?model=charts",
        "POST /v1/explanations?model=charts",
        "POST /v1/batches?model=charts",
        "GET /v1/models/charts/performers",
    ],
)
def test_a_model_does_no_work_of_another_family(server, request, target):
    midi = (request.config.rootpath / "examples/blues.mid").read_bytes()
    response = server.http.request(*target.split(), content=midi if target.startswith("POST") else None)
    assert (response.status_code, response.json()["cause"]) == (422, "wrong-family")


def test_a_chart_model_travels_but_replaces_no_other_family(tmp_path):
    registry = Registry(tmp_path)
    version = registry.export("charts", packed := io.BytesIO())
    packed.seek(0)
    assert (
        registry.import_zip("mine", packed, limits=Limits())
        == registry.open("mine", ChartModel).version
        == version
    )
    for refused in (lambda: registry.promote("mine", to="default"), lambda: registry.load("mine")):
        with pytest.raises(InputError, match="chord charts"):
            refused()
    registry.delete("mine")
    registry.promote("bag-of-features", to="mine")
    with pytest.raises(InputError, match="not chord charts"):
        registry.open("mine", ChartModel)
    assert len(registry.load("mine").performers) == 20


def test_a_cluster_without_a_charts_service_starts_and_says_what_is_missing():
    remote = Remote(
        Settings(**{f"{name}_url": "http://127.0.0.1:1" for name in ("cleanup", "features", "models")})
    )
    with pytest.raises(RefusalError, match="PIANOPRINT_CHARTS_URL"):
        asyncio.run(remote.look_up(MapCharts(model="charts")))
