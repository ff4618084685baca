"""The work tree as it stood around each call: taking snapshots, reading them, and keeping them small."""
