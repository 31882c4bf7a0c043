"""The audiologist's report.

Its wording and layout are in one template, and its rules in one table, which the app uses too.
"""
