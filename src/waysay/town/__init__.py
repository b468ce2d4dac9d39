"""A generated town with panoramas, features and routes, so that nothing needs a download."""

from waysay.town.making import TINY, TownSettings, make_town

__all__ = ["TINY", "TownSettings", "make_town"]
