"""Pairwise human evaluation of directions, as in Table 6 of the navigation paper."""
