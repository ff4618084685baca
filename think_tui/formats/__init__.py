"""Readers and writers of files: exports, recordings and transcripts."""
