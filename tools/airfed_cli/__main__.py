"""`python -m airfed_cli`, the same as `airfed`."""

from airfed_cli.app import main

if __name__ == "__main__":
    main()
