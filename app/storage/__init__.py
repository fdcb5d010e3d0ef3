"""The project store: SQLite through SQLAlchemy, versioned by Alembic."""
