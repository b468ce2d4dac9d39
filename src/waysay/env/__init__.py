"""The streets as a Gymnasium environment. It does not import PyTorch.

`episodes` holds the rules, for any number of agents at once. `single` and `vector` are Gymnasium's
two interfaces to it.
"""

import gymnasium

from waysay.env.single import StreetEnv
from waysay.env.vector import StreetVectorEnv
from waysay.streets.moves import Action

__all__ = ["Action", "StreetEnv", "StreetVectorEnv"]

gymnasium.register(
    "waysay/Streets-v0", "waysay.env:StreetEnv", vector_entry_point="waysay.env:StreetVectorEnv"
)
