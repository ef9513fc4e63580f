"""The painter that gives `builtin` and `ict` their skin, brows, lips and eyes.

Its six colour channels are red, green and blue, as log-odds of `PALEST` so that no coefficient
can leave the range of skin, and the amounts of hair, wrinkles and spots in the finish.
"""
