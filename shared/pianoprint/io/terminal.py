"""Users' text, made safe to show in a terminal."""

import logging
import re

# Control codes, line separators, the marks that reverse text, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    r"""The text with whatever a terminal would act on spelled out.

    >>> print(plain("\x1b[2Jtake.mid"))
    \x1b[2Jtake.mid
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def plain_lines(text: str) -> str:
    return "\n".join(plain(line.expandtabs()) for line in text.split("\n"))


class PlainFormatter(logging.Formatter):
    """For log lines that a person reads. A traceback keeps its line breaks."""

    def format(self, record: logging.LogRecord) -> str:
        return plain_lines(super().format(record))
