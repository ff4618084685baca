"""A hook's first questions. Apart from the tables' own modules, which are slow to import."""

from think_tui.store.database import Database


def is_anything_pending(db: Database, sessions: list[str], began: float) -> bool:
    """Whether anything waits for those sessions' agent, at a call that was issued by that time."""
    among = f"session IN ({', '.join(f'?{at}' for at in range(2, len(sessions) + 2))})"
    tests = [f"EXISTS (SELECT 1 FROM {table} WHERE {among})" for table in ("holds", "mailbox", "advice", "held_calls")]
    tests.append(f"EXISTS (SELECT 1 FROM unheard_vetoes WHERE {among} AND (at > ?1 OR NOT is_answered))")
    return bool(db.value(f"SELECT {' OR '.join(tests)}", (began, *sessions)))


def has_vetoes(db: Database, sessions: list[str]) -> bool:
    sql = f"""SELECT 1 FROM events WHERE session IN ({", ".join("?" * len(sessions))}) AND kind = 'note'
        AND json_extract(fields, '$.kind') = 'veto' LIMIT 1"""
    return bool(db.value(sql, sessions))
