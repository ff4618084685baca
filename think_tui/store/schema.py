"""The store's tables and indexes. A change here is a new format: raise `USER_VERSION`, and extend `migrations.py`."""

APPLICATION_ID = 0x74686E6B
# Formats 1 and 2 both have the number 4. A process refuses a store whose number is above its own.
USER_VERSION = 9
# The conditions of two partial indexes, which a query must repeat word for word.
IS_ABOUT_A_DEAD_END = "kind IN ('dead_end', 'dead_end_reworded', 'dead_end_lifted')"
SHOWS_OR_HIDES_A_SESSION = "kind IN ('deleted', 'revealed')"

# The columns of each table, by its name. Those with a `session` column lose its rows when a session is deleted.
TABLES = {
    "events": """(
        seq INTEGER PRIMARY KEY, session TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, fields TEXT NOT NULL
    )""",
    "sessions": """(
        id TEXT PRIMARY KEY, title TEXT NOT NULL DEFAULT '', client TEXT NOT NULL DEFAULT '', directory TEXT,
        state TEXT NOT NULL DEFAULT 'open', created REAL NOT NULL DEFAULT 0, updated REAL NOT NULL DEFAULT 0,
        thoughts INTEGER NOT NULL DEFAULT 0, asking INTEGER NOT NULL DEFAULT 0, looping INTEGER NOT NULL DEFAULT 0,
        conversation TEXT, process TEXT, caller TEXT, thread TEXT, source TEXT, hidden_by TEXT,
        deleted INTEGER NOT NULL DEFAULT 0, parent TEXT, parent_point TEXT,
        rules INTEGER NOT NULL DEFAULT 0, gaps INTEGER NOT NULL DEFAULT 0, answer TEXT NOT NULL DEFAULT ''
    )""",
    "places": "(directory TEXT PRIMARY KEY, worktree TEXT NOT NULL, project TEXT NOT NULL)",
    "links": "(session TEXT PRIMARY KEY, conversation TEXT NOT NULL, agent TEXT, certain INTEGER NOT NULL)",
    "forks": """(
        conversation TEXT PRIMARY KEY, parent TEXT NOT NULL, until REAL, record TEXT, point TEXT, folder TEXT,
        rewind INTEGER NOT NULL, left_folders TEXT NOT NULL
    )""",
    "last_seen": "(session TEXT PRIMARY KEY, thought INTEGER NOT NULL, remark INTEGER NOT NULL)",
    # What is derived from the events. `session/step_rows.py` explains the columns.
    "steps": """(
        id INTEGER PRIMARY KEY, session TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, thought INTEGER NOT NULL,
        under INTEGER NOT NULL, remark INTEGER NOT NULL, number INTEGER NOT NULL, agent TEXT NOT NULL,
        maker TEXT NOT NULL, outcome TEXT NOT NULL, verdict TEXT NOT NULL, signature TEXT NOT NULL, link TEXT NOT NULL,
        added INTEGER NOT NULL, removed INTEGER NOT NULL, is_rewound INTEGER NOT NULL,
        covers TEXT NOT NULL, call_id TEXT NOT NULL, record TEXT NOT NULL, model TEXT NOT NULL,
        input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
        cache_write_tokens INTEGER NOT NULL, hour_cache_write_tokens INTEGER NOT NULL,
        paths TEXT NOT NULL, subject TEXT NOT NULL, words TEXT NOT NULL
    )""",
    "vocabulary": "(id INTEGER PRIMARY KEY AUTOINCREMENT, word TEXT NOT NULL UNIQUE)",
    # The meaning of a row of `steps`, as `model` gives it. An id is never used twice, so a reader can tell what is new.
    "vectors": """(
        id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL, session TEXT NOT NULL, model TEXT NOT NULL,
        vector BLOB NOT NULL
    )""",
    # What has been read from clients' logs.
    "entries": """(
        session TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL, item INTEGER NOT NULL, seq INTEGER NOT NULL,
        figures TEXT NOT NULL DEFAULT '', PRIMARY KEY (session, key, digest)
    ) WITHOUT ROWID""",
    "undecided_calls": """(
        session TEXT NOT NULL, action INTEGER NOT NULL, agent TEXT, arguments TEXT NOT NULL,
        PRIMARY KEY (session, action)
    )""",
    "log_cursors": """(
        path TEXT PRIMARY KEY, session TEXT NOT NULL, offset INTEGER NOT NULL, seal TEXT NOT NULL, position INTEGER,
        memory TEXT NOT NULL
    )""",
    # What the gate reads, so that the hook needs no projection.
    "mailbox": """(
        session TEXT NOT NULL, note INTEGER NOT NULL, agent TEXT, message TEXT NOT NULL, PRIMARY KEY (session, note)
    )""",
    "holds": """(
        session TEXT PRIMARY KEY, origin TEXT NOT NULL, paused_by TEXT, review_by TEXT,
        passes INTEGER NOT NULL DEFAULT 0
    )""",
    "waits": "(id TEXT PRIMARY KEY, session TEXT NOT NULL, process TEXT NOT NULL, since REAL NOT NULL)",
    "agents": """(
        conversation TEXT PRIMARY KEY, session TEXT NOT NULL, state TEXT NOT NULL, doing TEXT NOT NULL,
        since REAL NOT NULL, updated REAL NOT NULL, prompted REAL NOT NULL, called REAL NOT NULL,
        calling_us REAL NOT NULL, ends_batches INTEGER NOT NULL, continued INTEGER NOT NULL, predecessor TEXT
    )""",
    "held_calls": """(
        wait TEXT PRIMARY KEY, session TEXT NOT NULL, agent TEXT, since REAL NOT NULL, kind TEXT NOT NULL,
        tool TEXT NOT NULL, call TEXT, subject TEXT NOT NULL, text TEXT NOT NULL, because TEXT NOT NULL,
        cause TEXT NOT NULL, breakpoint INTEGER, verdict TEXT, reason TEXT, trip TEXT NOT NULL DEFAULT ''
    )""",
    "unheard_vetoes": """(
        session TEXT NOT NULL, agent TEXT NOT NULL, at REAL NOT NULL, response TEXT, is_answered INTEGER NOT NULL,
        note_session TEXT NOT NULL, note INTEGER NOT NULL, PRIMARY KEY (session, agent)
    )""",
    "breakpoints": """(
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, created REAL NOT NULL,
        command TEXT, path TEXT, tool TEXT, thought TEXT, rule TEXT, deny TEXT
    )""",
    "breakpoint_hits": "(breakpoint INTEGER NOT NULL, session TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL)",
    "trips": """(
        session TEXT NOT NULL, breakpoint INTEGER NOT NULL, at REAL NOT NULL, text TEXT NOT NULL,
        PRIMARY KEY (session, breakpoint)
    )""",
    "lessons": """(
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, created REAL NOT NULL, text TEXT NOT NULL
    )""",
    # The suggested lessons that the person has kept or dismissed, by the key of their remedy.
    "settled_suggestions": "(project TEXT NOT NULL, remedy TEXT NOT NULL, PRIMARY KEY (project, remedy))",
    "briefings": """(
        session TEXT NOT NULL, agent TEXT NOT NULL, at REAL NOT NULL, is_due INTEGER NOT NULL,
        PRIMARY KEY (session, agent)
    )""",
    "advice": "(session TEXT NOT NULL, agent TEXT, at REAL NOT NULL, text TEXT NOT NULL)",
}

INDEXES = {
    "events_by_session": "events (session)",
    "events_of_dead_ends": f"events (seq, session) WHERE {IS_ABOUT_A_DEAD_END}",
    "events_of_visibility": f"events (seq, session) WHERE {SHOWS_OR_HIDES_A_SESSION}",
    "sessions_by_place": "sessions (client, directory)",
    "sessions_by_source": "sessions (source) WHERE source IS NOT NULL",
    "sessions_by_rules": "sessions (rules, gaps)",
    "sessions_hidden": "sessions (hidden_by) WHERE hidden_by IS NOT NULL",
    "sessions_by_parent": "sessions (parent) WHERE parent IS NOT NULL",
    "forks_by_parent": "forks (parent)",
    "links_by_conversation": "links (conversation)",
    "log_cursors_by_session": "log_cursors (session)",
    "agents_by_session": "agents (session)",
    "steps_by_session": "steps (session)",
    "steps_of_checks": "steps (session) WHERE verdict != ''",
    "steps_of_dead_ends": "steps (session, covers) WHERE covers != ''",
    # These two hold all that `stats` reads of their rows, which are many.
    "steps_of_tokens": """steps (
        session, under, at, model, number, agent,
        input_tokens, output_tokens, cached_tokens, cache_write_tokens, hour_cache_write_tokens, kind
    ) WHERE kind = 'tokens'""",
    "steps_of_turns": "steps (session, at, model, number, kind) WHERE kind = 'turn'",
    "steps_of_struggles": "steps (session) WHERE kind = 'struggle'",
    "steps_of_errors": "steps (signature) WHERE kind = 'error'",
    "steps_of_remedies": "steps (link) WHERE kind = 'remedy'",
    "vectors_by_step": "vectors (step, model)",
}

SEARCH_INDEX = """CREATE VIRTUAL TABLE IF NOT EXISTS step_words USING fts5 (
    words, content = steps, content_rowid = id, tokenize = "ascii tokenchars '+#'", detail = none, columnsize = 0
)"""
