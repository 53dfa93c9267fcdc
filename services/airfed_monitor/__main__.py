"""`python -m airfed_monitor`."""

from airfed.service import run_service
from airfed_monitor.service import serve
from airfed_monitor.settings import MonitorSettings

run_service("monitor", MonitorSettings, serve)
