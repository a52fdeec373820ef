"""Send the webhooks that are due. Each endpoint has a thread, so that a slow one holds up nothing else."""

import asyncio
import logging
import threading
import time
from datetime import UTC, datetime

from pianoprint.archive.database.connection import Database
from pianoprint.archive.webhooks.addresses import check_address
from pianoprint.archive.webhooks.outbox import Message, Outbox
from pianoprint.errors import InputError
from pianoprint.settings import Settings

CONNECTING, ANSWERING = 5.0, 10.0  # seconds: for the connection, and for the whole attempt
SHUTDOWN_WAIT = 2.0  # seconds that a stopping worker waits for answers

log = logging.getLogger(__name__)


class WebhookSender:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._outbox, self._allowed = Outbox(database), settings.webhook_hosts
        self._senders: dict[str, threading.Thread] = {}
        self._closing = False

    def dispatch(self) -> None:
        """Start on whatever is due, and return at once."""
        self._senders = {endpoint: sender for endpoint, sender in self._senders.items() if sender.is_alive()}
        for endpoint in self._outbox.waiting():
            if endpoint not in self._senders:
                sender = threading.Thread(target=self._drain, args=[endpoint], name="webhook", daemon=True)
                self._senders[endpoint] = sender
                sender.start()

    def close(self) -> None:
        """A message that is still unanswered is sent again when its claim lapses."""
        self._closing = True
        deadline = time.monotonic() + SHUTDOWN_WAIT
        for sender in self._senders.values():
            sender.join(max(0, deadline - time.monotonic()))

    def _drain(self, endpoint: str) -> None:
        try:
            while not self._closing and (message := self._outbox.claim(endpoint)):
                delivered, answer = self._attempt(message)
                self._outbox.report(message, answer, delivered=delivered)
                if not delivered:
                    log.warning("Webhook %s, attempt %d: %s", message.id, message.attempt, answer)
        except OSError as error:
            log.warning("%s", error)

    def _attempt(self, message: Message) -> tuple[bool, str]:
        import httpx  # late, so that a worker without webhooks does not hold it

        try:
            status = asyncio.run(_post(check_address(message.url, self._allowed), message))
        except InputError as error:
            return False, str(error)
        except (TimeoutError, httpx.TimeoutException):
            return False, "No answer in time."
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            return False, f"No answer: {str(error)[:200] or type(error).__name__}"
        remark = ": redirects are not followed" if 300 <= status < 400 else ""
        return 200 <= status < 300, f"HTTP {status}{remark}"


async def _post(url: str, message: Message) -> int:
    """Asynchronous for the sake of one deadline: httpx's own start anew with each byte that arrives."""
    import httpx
    from standardwebhooks import Webhook

    now = datetime.now(UTC).replace(microsecond=0)
    headers = {
        "content-type": "application/json",
        "user-agent": "pianoprint",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(message.secret).sign(message.id, now, message.body),
    }
    # A transport of our own takes no proxy from the environment, but still reads SSL_CERT_FILE. Without a
    # client around it, nothing looks at a redirect, and the answer's body is never read.
    timeout = {"timeout": httpx.Timeout(None, connect=CONNECTING).as_dict()}
    request = httpx.Request("POST", url, headers=headers, content=message.body, extensions=timeout)
    async with httpx.AsyncHTTPTransport() as transport, asyncio.timeout(ANSWERING):
        return (await transport.handle_async_request(request)).status_code
