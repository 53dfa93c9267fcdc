"""`python -m airfed_aggregator`."""

from airfed.service import run_service
from airfed_aggregator.service import serve
from airfed_aggregator.settings import AggregatorSettings

run_service("aggregator", AggregatorSettings, serve)
