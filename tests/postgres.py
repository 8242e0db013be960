"""A place of its own on the PostgreSQL server that libpq's variables (PGHOST, ...) name."""

from contextlib import contextmanager
from uuid import uuid4

PASSWORD = "s3cret@word"


@contextmanager
def own_schema():
    """The URL for a new user, whose tables go to a schema of the same name."""
    import psycopg

    user = f"evolve_{uuid4().hex[:12]}"
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"CREATE USER {user} PASSWORD '{PASSWORD}'")
        admin.execute(f"CREATE SCHEMA AUTHORIZATION {user}")
        server = admin.info
        try:
            yield f"postgresql://{user}:{PASSWORD}@{server.host}:{server.port}/{server.dbname}"
        finally:
            admin.execute(f"DROP OWNED BY {user}; DROP USER {user}")
