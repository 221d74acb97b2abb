"""The page of an inspected log."""

from dataclasses import replace

from orexis.app.reports.page import Page, Section
from orexis.logs.inspection.inspection import Inspection


def inspection_page(result: Inspection) -> Page:
    summary = result.summary()
    *notes, command = filter(None, summary.notes)
    sections = [
        Section("As it would be read", notes),
        Section("To measure it", [], code={"Correct any role that is wrong, and run this:": command}),
    ]
    return Page(replace(summary, notes=[]), sections)
