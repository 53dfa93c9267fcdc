"""Runs a job in virtual time, through the real coordinator, participants, codec and trainer."""
