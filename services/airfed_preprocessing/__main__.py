"""`python -m airfed_preprocessing`."""

from airfed.service import run_service
from airfed.settings import StationSettings
from airfed_preprocessing.service import serve

run_service(StationSettings, serve)
