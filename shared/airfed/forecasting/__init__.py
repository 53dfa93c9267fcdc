"""From hours to a PM2.5 forecast: windows, features, models and scores."""
