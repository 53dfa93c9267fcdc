"""`python -m airfed_acquisition`."""

from airfed.service import run_service
from airfed_acquisition.service import AcquisitionSettings, serve

run_service(AcquisitionSettings, serve)
