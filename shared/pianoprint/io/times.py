"""Times in a recording, as people read them."""


def clock(seconds: float) -> str:
    """As a player shows a time.

    >>> clock(65), clock(3600)
    ('1:05', '1:00:00')
    """
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
