"""Models that translate.

`step` may be given several rows of state for each row of memory, one sentence's rows together, so
that a beam search need not copy the memory.
"""
