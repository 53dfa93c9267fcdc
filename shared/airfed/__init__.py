"""The library behind airfed's services and tools."""
