"""The store's schema, as named steps that run in order. A released step never changes."""

APPLICATION_ID = 0x74686E6B

MIGRATIONS: tuple[tuple[str, tuple[str, ...]], ...] = (
    (
        "event_log",
        (
            """CREATE TABLE events (
                seq INTEGER PRIMARY KEY, session TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, data TEXT NOT NULL
            )""",
            "CREATE INDEX events_by_session ON events (session)",
            """CREATE TABLE sessions (
                id TEXT PRIMARY KEY, title TEXT NOT NULL DEFAULT '', client TEXT NOT NULL DEFAULT '', directory TEXT,
                state TEXT NOT NULL DEFAULT 'open', created REAL NOT NULL DEFAULT 0, updated REAL NOT NULL DEFAULT 0,
                thoughts INTEGER NOT NULL DEFAULT 0, asking INTEGER NOT NULL DEFAULT 0,
                looping INTEGER NOT NULL DEFAULT 0, conversation TEXT, process TEXT, caller TEXT, thread TEXT,
                source TEXT, hidden_by TEXT, deleted INTEGER NOT NULL DEFAULT 0
            )""",
            "CREATE INDEX sessions_by_place ON sessions (client, directory)",
            "CREATE INDEX sessions_by_source ON sessions (source) WHERE source IS NOT NULL",
        ),
    ),
    (
        "steering",
        (
            """CREATE TABLE mailbox (
                session TEXT NOT NULL, note INTEGER NOT NULL, agent TEXT, message TEXT NOT NULL,
                PRIMARY KEY (session, note)
            )""",
            """CREATE TABLE holds (
                session TEXT PRIMARY KEY, origin TEXT NOT NULL, paused_by TEXT, review_by TEXT,
                passes INTEGER NOT NULL DEFAULT 0
            )""",
            """CREATE TABLE waits (
                id TEXT PRIMARY KEY, session TEXT NOT NULL, process TEXT NOT NULL, since REAL NOT NULL
            )""",
        ),
    ),
    (
        "search_index",
        (
            """CREATE VIRTUAL TABLE passages USING fts5 (
                words, session UNINDEXED, thought UNINDEXED, number UNINDEXED, kind UNINDEXED,
                tokenize = "ascii tokenchars '+#'", detail = none, columnsize = 0
            )""",
            "CREATE TABLE vocabulary (id INTEGER PRIMARY KEY AUTOINCREMENT, word TEXT NOT NULL UNIQUE)",
            """CREATE TABLE dead (
                session TEXT NOT NULL, thought INTEGER NOT NULL, dead_end INTEGER NOT NULL,
                PRIMARY KEY (session, thought, dead_end)
            ) WITHOUT ROWID""",
            "CREATE TABLE indexed (seq INTEGER NOT NULL)",
            "INSERT INTO indexed VALUES (0)",
        ),
    ),
    (
        "conversations",
        (
            """CREATE TABLE entries (
                session TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL, item INTEGER NOT NULL,
                seq INTEGER NOT NULL, PRIMARY KEY (session, key, digest)
            ) WITHOUT ROWID""",
            """CREATE TABLE undecided_calls (
                session TEXT NOT NULL, action INTEGER NOT NULL, agent TEXT, arguments TEXT NOT NULL,
                PRIMARY KEY (session, action)
            )""",
            """CREATE TABLE bookmarks (
                path TEXT PRIMARY KEY, session TEXT NOT NULL, offset INTEGER NOT NULL, seal TEXT NOT NULL
            )""",
            """CREATE TABLE links (
                session TEXT PRIMARY KEY, conversation TEXT NOT NULL, agent TEXT, certain INTEGER NOT NULL
            )""",
            "CREATE INDEX links_by_conversation ON links (conversation)",
        ),
    ),
)
