"""Ways for news to leave a node. Each is off until its owner turns it on, and never blocks."""
