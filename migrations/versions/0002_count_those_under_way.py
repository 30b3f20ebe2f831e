"""The running count of places takes in those under way."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("ix_participants_study_id_mode_status_last_seen_at")
    op.add_column("participants", sa.Column("hold", sa.Text(), nullable=True))
    op.add_column("participants", sa.Column("held_at", sa.BigInteger(), nullable=True))
    op.execute("ALTER TABLE places RENAME COLUMN completed TO taken")
    # The next enrolments release those whose place has lapsed.
    op.execute(
        "UPDATE participants SET held_at = last_seen_at,"
        " hold = CASE WHEN answer_count > 0 THEN 'answering' ELSE 'unanswered' END"
        " WHERE status = 'active' AND NOT coalesce(decision, rule_reason IS NOT NULL)"
    )
    op.execute(
        "INSERT INTO places (study_id, mode, condition, rotation, taken)"
        " SELECT study_id, mode, condition, rotation, count(*) FROM participants"
        " WHERE hold IS NOT NULL GROUP BY study_id, mode, condition, rotation"
        " ON CONFLICT (study_id, mode, condition, rotation)"
        " DO UPDATE SET taken = places.taken + excluded.taken"
    )
    op.create_index(
        op.f("ix_participants_study_id_mode_status_hold_held_at"),
        "participants",
        ["study_id", "mode", "status", "hold", "held_at"],
    )
