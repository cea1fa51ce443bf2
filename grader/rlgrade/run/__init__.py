"""Runs student code: in a confined process, or in this one."""
