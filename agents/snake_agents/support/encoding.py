"""Output for a pipe or a terminal that cannot encode every letter."""

import codecs

#: The name of an error handler for `str.encode`.
STAND_INS = "snake-stand-ins"
_PLAIN = {"µ": "u", "±": "+-", "…": "..."}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    return _PLAIN.get(letter) or ascii(letter)[1:-1], error.start + 1


def printable(text: str, encoding: str) -> str:
    return text.encode(encoding, STAND_INS).decode(encoding)


codecs.register_error(STAND_INS, _stand_in)
