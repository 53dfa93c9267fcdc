"""Records the state of the device."""
