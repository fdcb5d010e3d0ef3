"""Add the record of which classes of an image were corrected or checked in a count."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("images", sa.Column("review", sa.LargeBinary))
