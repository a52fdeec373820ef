"""The manual's `sh` and `python` blocks, run page by page as a reader would, on the practice files."""

import os
import re
import shlex
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pages import FENCED, PAGES, ROOT, shell

# A block is left out if it has one of these words.
NOT_RUN = {
    "make ": "installs, or runs until it is stopped",
    "source .venv": "the fixture `practice` does this",
    "bentoml serve": "runs until it is stopped; tests/services/test_bentoml.py runs it",
    "celery -A": "needs workers on Redis, and Flower runs until it is stopped",
    "docker ": "needs Docker",
    "kubectl ": "needs Kubernetes",
    "backup/": "`make check-deploy` runs it",
    "../shared": "measures for minutes, on the reference data",
    "-m benchmarks": "measures for minutes",
    "--recipe charts": "trains a transformer, which takes too long here",
    "training.network WORK": "trains for hours without a GPU",
}
ADDRESS = "localhost:3000"
CURL = 'curl() { command curl --silent --show-error --fail-with-body --noproxy "*" "$@"; }'
PRELUDE = f"""set -o pipefail; trap 'echo "Failed: $BASH_COMMAND" >&2' ERR; {CURL}\n"""


def examples(text):
    return [(language, code) for language, code in FENCED.findall(text) if language in ("sh", "python")]


def script(text):
    return "".join(
        code if language == "sh" else f"python -c {shlex.quote(code)}\n"
        for language, code in examples(text)
        if not any(word in code for word in NOT_RUN)
    )


SCRIPTS = {page: script(text) for page, text in PAGES.items() if script(text)}


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "practice"
    shell(shlex.join([sys.executable, "-m", "examples.make_practice", str(folder)]), ROOT, None)
    return folder


@pytest.fixture(scope="module")
def runs(request, practice, start_server):
    """What each chosen page printed. The pages do not depend on each other, so they share the cores."""
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    shared = start_server()

    def run(page):
        code, place = SCRIPTS[page], practice.parent / Path(page).stem
        home = place / "home"
        if "curl " in code:
            assert code.count("curl ") == code.count(ADDRESS), f"Examples call only {ADDRESS}."
            # A key would shut the other pages out.
            server = start_server(serve_worker=False) if "keys add" in code else shared
            code, home = code.replace(ADDRESS, f"localhost:{server.port}"), server.home
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = {"PATH": path, "PIANOPRINT_HOME": str(home), "OMP_NUM_THREADS": "1"}
        return shell(PRELUDE + code, shutil.copytree(practice, place / "work"), os.environ | variables, 300)

    chosen = {
        getattr(item, "callspec", None) and item.callspec.params.get("page") for item in request.session.items
    }
    # Pages that train go first, so that no core is left with one of them at the end.
    pages = sorted(chosen & SCRIPTS.keys(), key=lambda page: ("train" not in SCRIPTS[page], page))
    with ThreadPoolExecutor(min(4, os.cpu_count())) as pool:
        yield {page: pool.submit(run, page) for page in pages} | {"server": shared}


@pytest.mark.parametrize("page", SCRIPTS)
def test_examples_run(runs, page):
    runs[page].result()


@pytest.mark.parametrize("page", ["docs/guides/spreadsheet-to-catalogue.md"])
def test_guide_shows_what_is_printed(runs, page):
    [shown] = [code for language, code in FENCED.findall(PAGES[page]) if language == "text"]
    assert re.search(".*\n".join(map(re.escape, shown.splitlines())), runs[page].result())


def test_jobs_that_the_examples_submit_succeed(runs):
    server = runs["server"]
    for page in runs.keys() & SCRIPTS.keys():
        runs[page].exception()
    deadline = time.monotonic() + 200
    while time.monotonic() < deadline:
        jobs = server.http.get("/v1/jobs").json()["jobs"]
        if not any(job["state"] in ("queued", "running") for job in jobs):
            break
        time.sleep(0.2)
    assert [(job["request"], job["state"], job["error"]) for job in jobs if job["state"] != "succeeded"] == []


def test_every_reason_for_leaving_a_block_out_is_needed():
    codes = [code for text in PAGES.values() for _, code in examples(text)]
    assert [word for word in NOT_RUN if not any(word in code for code in codes)] == []


def test_no_example_escapes_by_being_indented_or_unmarked():
    for page, text in PAGES.items():
        assert not re.findall(r"\n\n {4}\S.*", FENCED.sub("", text)), page
        assert {language for language, _ in FENCED.findall(text)} <= {
            "sh",
            "python",
            "text",
            "csv",
            "json",
            "yaml",
        }, page


def test_manual_lists_exactly_the_metrics(runs):
    served = re.findall(r"^# TYPE (pianoprint_\w+)", runs["server"].http.get("/metrics").text, re.MULTILINE)
    listed = re.findall(
        r"^\| `(pianoprint_\w+)` \|", PAGES["docs/api.md"] + PAGES["docs/jobs.md"], re.MULTILINE
    )
    assert {name for name in served if not name.endswith("_created")} == set(listed)
