"""English words that nearly every text has, so that matching on them finds nothing useful."""

STOP_WORDS = frozenset(
    """
    a about am an and any are as at be by can could d did do does for from had has have how i if in
    is it ll m me my of on or our please re s so t tell that the there this to us ve was we what
    when where which who why will with would you your
    """.split()  # noqa: SIM905
)
