"""`python -m airfed.store.migrations SCHEMA PATH`, the child that migrates for a service."""

import sys
from pathlib import Path

from airfed.errors import StoreError
from airfed.store.database import Database
from airfed.store.migrations import migrate

try:
    with Database(Path(sys.argv[2])) as database:
        migrate(database, sys.argv[1])
except StoreError as error:
    sys.exit(str(error))
