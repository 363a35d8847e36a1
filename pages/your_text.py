from numviz.ui.audit import show_audit
from numviz.ui.page import header

header(
    "How are your text's numbers cut?",
    "Bring a text, and see how large its numbers are and how many tokens they take.",
)
show_audit()
