"""Language grounded in what you see. Start with `waysay.train` and `waysay.load`."""

from waysay.api import load, train
from waysay.errors import WaysayError
from waysay.records import Route, Walk

__all__ = ["Route", "Walk", "WaysayError", "load", "train"]
