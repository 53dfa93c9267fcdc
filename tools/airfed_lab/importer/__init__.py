"""Reads people's files. One reader serves every source; their differences are in `sources`."""
