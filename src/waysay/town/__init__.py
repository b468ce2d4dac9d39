"""A generated town with panoramas, features and routes, so that everything runs with no download."""

from waysay.town.making import TINY, TownSettings, make_town

__all__ = ["TINY", "TownSettings", "make_town"]
