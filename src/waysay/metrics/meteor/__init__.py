"""METEOR 1.5 (Denkowski and Lavie 2014), without Java.

`tables` reads a language's word lists, `matchers` proposes matches, `alignment` chooses among
them, and `score` weighs the result.
"""

from waysay.metrics.meteor.score import meteor
from waysay.metrics.meteor.tables import Tables, installed_folder, why_unavailable

__all__ = ["Tables", "installed_folder", "meteor", "why_unavailable"]
