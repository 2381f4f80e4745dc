import numpy as np

from snake_env.engine.scene import Words
from snake_env.rendering.lettering import lettering


def test_a_letter_that_the_usual_font_lacks_comes_from_another():
    # Matplotlib's own STIX has the first, and no font has the second.
    found, box = (lettering(Words(f"a{letter}"), 14) for letter in ("の", "\U0010fffd"))
    assert not np.array_equal(found, box)
