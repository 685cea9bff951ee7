"""Releasing a course, and installing it in a learner's directory."""
