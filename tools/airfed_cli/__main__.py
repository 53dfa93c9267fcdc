"""`python -m airfed_cli`, the same as `airfed`."""

from airfed_cli.app import main

main()
