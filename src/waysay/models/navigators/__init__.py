"""Models that follow directions.

Beyond the contract of all models, a navigator has a `reader`, whose `prepare` turns each text into
a tensor once, and `see`, which encodes views so that a rollout encodes each of them once.
"""
