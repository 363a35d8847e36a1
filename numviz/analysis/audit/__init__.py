"""The numbers of a corpus: their decades, the tokens they take, and how evenly they are cut."""

from numviz.analysis.audit.corpus import DECIMAL_MARKS, LISTED, audit_file, audit_text
from numviz.analysis.audit.figure import audit_chart, cut_tables, decade_table, summary_table
from numviz.analysis.audit.result import Audit

__all__ = [
    "DECIMAL_MARKS",
    "LISTED",
    "Audit",
    "audit_chart",
    "audit_file",
    "audit_text",
    "cut_tables",
    "decade_table",
    "summary_table",
]
