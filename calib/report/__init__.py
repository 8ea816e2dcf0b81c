"""One report, built from plain parts, as text, as a page, and as exported tables and figures."""

from calib.report.page import export, html, write_page
from calib.report.parts import Block, Command, Dots, Figure, HeatMap, Plot, Report, Section, Series, Table
from calib.report.text import markdown, table_latex, table_markdown
from calib.report.verdicts import failures_section, gates_section

__all__ = [
    "Block",
    "Command",
    "Dots",
    "Figure",
    "HeatMap",
    "Plot",
    "Report",
    "Section",
    "Series",
    "Table",
    "export",
    "failures_section",
    "gates_section",
    "html",
    "markdown",
    "table_latex",
    "table_markdown",
    "write_page",
]
