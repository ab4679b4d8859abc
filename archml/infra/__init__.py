"""Spark, storage, tracking, subprocesses and settings."""
