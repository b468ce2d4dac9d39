"""From a route to words: what there is to say, and the ways to say it. No PyTorch."""
