"""Sentences with one marked subject-verb dependency: formats, samplings, tasks and DataModules."""
