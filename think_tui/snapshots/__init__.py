"""The work tree as it stood around each call: taking, reading, restoring and pruning snapshots."""
