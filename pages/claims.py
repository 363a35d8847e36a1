from numviz.analysis.claims import TURNS, LedgerSettings, check_claims
from numviz.ui.claims import show_ledger
from numviz.ui.page import controls, header, show_figure

header(
    "Which of the papers' claims hold?",
    "Each claim is recomputed here, so move a constant of the loss and see which verdicts turn.",
)
constants = controls(LedgerSettings, "claims").bound("mall").constants
show_ledger(check_claims(None, **constants))
show_figure(TURNS)
for figure in ("vocabulary", "deferred", "interval", "reported"):
    show_figure(figure)
