"""Whether this machine can do the gpu queue's jobs."""

import logging
import subprocess
import sys
from importlib.util import find_spec

log = logging.getLogger(__name__)


def warn_if_no_gpu() -> None:
    # Asked in a subprocess, so that an idle worker holds neither torch nor the GPU's memory.
    probe = "import torch; raise SystemExit(not torch.cuda.is_available())"
    if not find_spec("torch"):
        log.warning(
            'This worker has no torch, which GPU jobs need. Install the extra "train" (make install).'
        )
    elif subprocess.run([sys.executable, "-P", "-c", probe], capture_output=True).returncode:
        log.warning("torch sees no GPU here, so this worker will run the gpu queue's jobs on its CPU.")
