"""The command line. Each command imports the core when it runs, so that --help is instant."""

import atexit
import gc
import io
import logging
import sys
from typing import Any

import click

from pianoprint.errors import InputError
from pianoprint.io.terminal import PlainFormatter, plain, plain_lines
from pianoprint_services.cli.attribute import attribute
from pianoprint_services.cli.batches import batches
from pianoprint_services.cli.charts import charts
from pianoprint_services.cli.continuo import continuo
from pianoprint_services.cli.corpora import corpora
from pianoprint_services.cli.evaluate import evaluate
from pianoprint_services.cli.explain import explain
from pianoprint_services.cli.jobs import jobs
from pianoprint_services.cli.keys import keys
from pianoprint_services.cli.migrate import migrate
from pianoprint_services.cli.models import models
from pianoprint_services.cli.serve import serve
from pianoprint_services.cli.storage import storage
from pianoprint_services.cli.study import study
from pianoprint_services.cli.train import enrol, recipes, train
from pianoprint_services.cli.transcribe import transcribe
from pianoprint_services.cli.webhooks import webhooks
from pianoprint_services.cli.worker import worker


class Commands(click.Group):
    """Shows what a user can put right as one line, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            # click quotes arguments as they came. The error itself goes on, for its usage line and status.
            error.message = plain_lines(error.message)  # type: ignore[misc]
            raise
        except InputError as error:
            raise click.ClickException(plain(str(error))) from None
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(plain(message)) from None


@click.group(
    "pianoprint",
    cls=Commands,
    commands=[
        *(attribute, explain, transcribe, evaluate, charts, continuo, batches),
        *(corpora, train, enrol, recipes, study, models),
        *(serve, worker, jobs, keys, webhooks, storage, migrate),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="pianoprint", message="pianoprint %(version)s")
def main() -> None:
    """Tell who is playing a piano recording, how sure that is, and why."""
    # Collecting what the imports made, on the way out, would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    if logging.lastResort:
        logging.lastResort.setFormatter(PlainFormatter())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Each result leaves as it is made, in UTF-8 whatever the locale, with CSV's own line ends.
        sys.stdout.reconfigure(encoding="utf-8", newline="", line_buffering=True)
