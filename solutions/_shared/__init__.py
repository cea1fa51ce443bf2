"""Judging rules that hold answers, for every assignment. Import as `from _shared import mdps`.

This folder is as secret as the rest of solutions/. Put helpers of your own here too.
"""
