"""Failures that recur across a project's conversations: where one came up before, and the lessons that they suggest."""
