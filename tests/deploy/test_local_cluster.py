"""What `make cluster` runs, as its user meets it."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[2]
MIDI = (ROOT / "examples" / "blues.mid").read_bytes()


@contextmanager
def running(folder):
    command = [sys.executable, "-m", "deploy.local", "--folder", folder, "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stderr.readline()
            greeting = process.stderr.readline()
            assert greeting.startswith("Serving on"), greeting + process.stderr.read()
            key = Path(process.stderr.readline().removeprefix("The owner's key is in ")[:-2]).read_text()
            with httpx.Client(
                base_url=re.search(r"http://\S+", greeting)[0], timeout=60, trust_env=False
            ) as http:
                http.headers["Authorization"] = f"Bearer {key.strip()}"
                yield process, http
        finally:
            process.terminate()


def survivors(family, seconds):
    deadline = time.monotonic() + seconds
    while True:
        alive = {each.pid for each in psutil.process_iter(["status"]) if each.info["status"] != "zombie"}
        left = [each for each in family if each.pid in alive]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.2)


def test_it_restarts_what_dies_keeps_its_data_and_leaves_no_process_behind(tmp_path):
    with running(tmp_path) as (process, http):
        key = http.post("/v1/keys", json={"name": "kept", "scopes": ["admin"]}).json()["key"]
        http.headers["Authorization"] = f"Bearer {key}"
        [models] = [
            child for child in psutil.Process(process.pid).children() if child.cmdline()[-1] == "models"
        ]
        models.kill()
        assert "models ended with status -9" in process.stderr.readline()
        deadline = time.monotonic() + 60
        while (status := http.post("/v1/attributions", content=MIDI).status_code) != 200:
            assert status == 503 and time.monotonic() < deadline
            time.sleep(0.2)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert survivors(family, 0) == []

    with running(tmp_path) as (process, http):
        listed = http.get("/v1/keys", headers={"Authorization": f"Bearer {key}"})
        assert '"kept"' in listed.raise_for_status().text
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert survivors(family, 40) == []
