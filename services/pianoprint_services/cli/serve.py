"""pianoprint serve"""

import click


@click.command()
@click.option("--host", help="The address to listen on.  [default: PIANOPRINT_HOST, or 127.0.0.1]")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="The port; 0 takes a free one.  [default: PIANOPRINT_PORT, or 3000]",
)
@click.option(
    "--service",
    metavar="NAME",
    help="Run only cleanup, features, models, charts or transcription, for a gateway to call.",
)
def serve(host: str | None, port: int | None, service: str | None) -> None:
    """Serve attributions over HTTP until Ctrl-C."""
    from pianoprint.settings import read_settings
    from pianoprint_services import server

    # An empty --host "$UNSET" would mean every address to a socket.
    server.serve(read_settings(host=host or None, port=port), service=service)
