"""What the `airfed` command does: the demo, the simulator, the importer and fleet set-up."""
