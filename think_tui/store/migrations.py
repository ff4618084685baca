"""The store's schema, as named steps that run in order. A released step never changes."""

APPLICATION_ID = 0x74686E6B
# A version refuses a store whose number is above its own. Steps that only add tables leave the number alone, so that
# the servers and hooks of an older version go on working beside a newer UI.
USER_VERSION = 4
# The condition of an index, which a query must repeat word for word. Like its step, it never changes.
BEARS_ON_DEAD_ENDS = """kind IN ('dead_end', 'deleted', 'revealed')
    OR (kind = 'update' AND (instr(data, '"lifted":') OR instr(data, '"reason":')))"""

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
    (
        # In place of `bookmarks`, so that a log which the first release has read is read once more, for its facts.
        "log_cursors",
        (
            """CREATE TABLE log_cursors (
                path TEXT PRIMARY KEY, session TEXT NOT NULL, offset INTEGER NOT NULL, seal TEXT NOT NULL,
                position INTEGER, memory TEXT NOT NULL
            )""",
            "CREATE INDEX log_cursors_by_session ON log_cursors (session)",
        ),
    ),
    (
        "last_seen",
        ("CREATE TABLE last_seen (session TEXT PRIMARY KEY, thought INTEGER NOT NULL, remark INTEGER NOT NULL)",),
    ),
    (
        "gate",
        (
            "CREATE TABLE places (directory TEXT PRIMARY KEY, worktree TEXT NOT NULL, project TEXT NOT NULL)",
            """CREATE TABLE agents (
                conversation TEXT PRIMARY KEY, session TEXT NOT NULL, state TEXT NOT NULL, doing TEXT NOT NULL,
                since REAL NOT NULL, updated REAL NOT NULL, prompted REAL NOT NULL, called REAL NOT NULL,
                calling_us REAL NOT NULL, ends_batches INTEGER NOT NULL, continued INTEGER NOT NULL, predecessor TEXT
            )""",
            "CREATE INDEX agents_by_session ON agents (session)",
            """CREATE TABLE held_calls (
                wait TEXT PRIMARY KEY, session TEXT NOT NULL, agent TEXT, since REAL NOT NULL, kind TEXT NOT NULL,
                tool TEXT NOT NULL, call TEXT, subject TEXT NOT NULL, text TEXT NOT NULL, because TEXT NOT NULL,
                cause TEXT NOT NULL, breakpoint INTEGER, verdict TEXT, reason TEXT
            )""",
            """CREATE TABLE unheard_vetoes (
                session TEXT NOT NULL, agent TEXT NOT NULL, at REAL NOT NULL, response TEXT,
                is_answered INTEGER NOT NULL, note_session TEXT NOT NULL, note INTEGER NOT NULL,
                PRIMARY KEY (session, agent)
            )""",
            """CREATE TABLE breakpoints (
                id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, created REAL NOT NULL,
                command TEXT, path TEXT, tool TEXT, thought TEXT, rule TEXT, deny TEXT
            )""",
            """CREATE TABLE breakpoint_hits (
                breakpoint INTEGER NOT NULL, session TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL
            )""",
            """CREATE TABLE lessons (
                id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, created REAL NOT NULL, text TEXT NOT NULL
            )""",
            """CREATE TABLE briefings (
                session TEXT NOT NULL, agent TEXT NOT NULL, at REAL NOT NULL, is_due INTEGER NOT NULL,
                PRIMARY KEY (session, agent)
            )""",
            "CREATE TABLE advice (session TEXT NOT NULL, agent TEXT, at REAL NOT NULL, text TEXT NOT NULL)",
        ),
    ),
    (
        "dead_end_index",
        (f"CREATE INDEX events_on_dead_ends ON events (seq, session) WHERE {BEARS_ON_DEAD_ENDS}",),
    ),
    (
        "findings",
        (
            """CREATE TABLE findings (
                id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, item INTEGER NOT NULL, kind TEXT NOT NULL,
                at REAL NOT NULL, row INTEGER NOT NULL, number INTEGER, outcome TEXT NOT NULL, link TEXT,
                digest TEXT NOT NULL, paths TEXT NOT NULL, why TEXT NOT NULL, text TEXT NOT NULL, words TEXT NOT NULL,
                UNIQUE (session, item, kind)
            )""",
            """CREATE VIRTUAL TABLE finding_index USING fts5 (
                words, content = findings, content_rowid = id,
                tokenize = "ascii tokenchars '+#'", detail = none, columnsize = 0
            )""",
            "CREATE VIRTUAL TABLE finding_terms USING fts5vocab (finding_index, row)",
            "CREATE TABLE finding_words (id INTEGER PRIMARY KEY AUTOINCREMENT, word TEXT NOT NULL UNIQUE)",
            "CREATE TABLE finding_sessions (session TEXT PRIMARY KEY, due INTEGER)",
            "CREATE INDEX finding_sessions_due ON finding_sessions (due) WHERE due IS NOT NULL",
            "CREATE TABLE finding_cursor (seq INTEGER NOT NULL)",
            "INSERT INTO finding_cursor VALUES (0)",
            """CREATE TRIGGER finding_added AFTER INSERT ON findings BEGIN
                INSERT INTO finding_index (rowid, words) VALUES (new.id, new.words);
            END""",
            """CREATE TRIGGER finding_removed AFTER DELETE ON findings BEGIN
                INSERT INTO finding_index (finding_index, rowid, words) VALUES ('delete', old.id, old.words);
            END""",
            # A trigger, so that the first release, which knows nothing of these tables, also deletes for good.
            # A deleted word stays in the index's old segments until they are merged.
            """CREATE TRIGGER findings_forgotten AFTER UPDATE OF deleted ON sessions
            WHEN new.deleted AND new.id IN (SELECT session FROM finding_sessions) BEGIN
                DELETE FROM finding_sessions WHERE session = new.id;
                DELETE FROM findings WHERE session = new.id;
                INSERT INTO finding_index (finding_index) VALUES ('optimize');
                DELETE FROM finding_words WHERE word NOT IN (SELECT term FROM finding_terms);
            END""",
        ),
    ),
)
