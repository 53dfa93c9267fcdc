"""Takes part in runs, and forecasts each hour."""
