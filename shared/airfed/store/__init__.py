"""The databases. Each table is written by exactly one module here."""
