"""Marking a class: scores on several boards, advice, a table of marks, and pages."""
