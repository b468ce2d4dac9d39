"""Data from outside: StreetLearn, OpenStreetMap and the published data sets."""
