"""The `airfed` command: argument parsing and printing only.

Commands import what they need when they run, so that `--help` stays quick.
"""
