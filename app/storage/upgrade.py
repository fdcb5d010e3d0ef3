"""Creation of a store, and its migration to the current schema."""

from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from app.domain.errors import DamagedStoreError
from app.storage.backups import make_backup
from app.storage.database import Database
from app.storage.schema import REVISION, metadata
from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.language import tr

MIGRATIONS = Path(__file__).with_name("migrations")


def create_store(path: Path) -> None:
    """Create an empty store directly from the schema, so a first start need not load Alembic."""
    with replace_atomically(path) as temporary:
        temporary.touch()
        with closing(Database(temporary)) as database, database.open_transaction() as connection:
            metadata.create_all(connection)
            connection.exec_driver_sql(
                "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
            )
            connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (REVISION,))


def upgrade_store(database: Database) -> None:
    """Back up and migrate an older store. Raise `InputError` for a newer one."""
    with database.open_connection() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            raise DamagedStoreError(
                tr("{path} is damaged: it holds no project.", path=database.path)
            )
        stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
    if stored > REVISION:
        raise InputError(
            tr(
                "{path} was made by a newer Boxwright. Update to open it.",
                path=database.path.parent,
            )
        )
    if stored < REVISION:
        make_backup(database, "before upgrade")
        run_migrations(database)


def run_migrations(database: Database, scripts: Path | None = None) -> None:
    """Run all pending migrations in one transaction."""
    from alembic import command, config

    settings = config.Config()
    settings.set_main_option("script_location", str(scripts or MIGRATIONS).replace("%", "%%"))
    with database.open_connection() as connection:
        # A batch migration drops and remakes tables, which foreign keys would turn into deletes.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            with database.open_transaction(connection):
                settings.attributes["connection"] = connection
                command.upgrade(settings, "head")
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise InputError(
                        tr("Upgrading {path} failed. It is unchanged.", path=database.path)
                    )
        finally:
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
