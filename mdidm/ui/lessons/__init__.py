"""The Lessons page: one file for each lesson, with its words, controls and formulas."""
