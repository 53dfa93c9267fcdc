"""What every page has: a server, a guard, a look, plots and metrics."""
