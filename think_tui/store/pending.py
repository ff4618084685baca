"""The hook's quick checks for waiting work. They are not in the tables' modules, which are slow to import."""

from think_tui.store.database import Database


def is_anything_pending(db: Database, sessions: list[str], began: float) -> bool:
    """Whether a hold, note, advice, held call or veto in `sessions` concerns a call issued at `began`."""
    among = f"session IN ({', '.join(f'?{at}' for at in range(2, len(sessions) + 2))})"
    tests = [f"EXISTS (SELECT 1 FROM {table} WHERE {among})" for table in ("holds", "mailbox", "advice", "held_calls")]
    tests.append(f"EXISTS (SELECT 1 FROM unheard_vetoes WHERE {among} AND (at > ?1 OR NOT is_answered))")
    return bool(db.value(f"SELECT {' OR '.join(tests)}", (began, *sessions)))


def has_vetoes(db: Database, sessions: list[str]) -> bool:
    sql = f"""SELECT 1 FROM events WHERE session IN ({", ".join("?" * len(sessions))}) AND kind = 'note'
        AND json_extract(fields, '$.kind') = 'veto' LIMIT 1"""
    return bool(db.value(sql, sessions))
