import streamlit as st

from numviz.figures import get_figure
from numviz.figures.lesson import STEPS
from numviz.figures.settings import write_settings
from numviz.ui.page import header, literal, show_figure

NUMBERS = [str(number) for number in range(1, len(STEPS) + 1)]


def go_to(number: int) -> None:
    st.query_params["step"] = str(number)


header("Guided lesson")
asked = st.query_params.get("step", st.session_state.get("last_step", "1"))
if asked not in NUMBERS:
    st.warning(f"The lesson has steps 1 to {len(STEPS)}, so this is the first.")
number = int(asked) if asked in NUMBERS else 1
step = STEPS[number - 1]
st.session_state["last_step"] = str(number)
if number > 1 and "step" not in st.query_params:
    go_to(number)
# Plain session state, since Streamlit forgets a widget that is off the page.
guesses = st.session_state.setdefault("guesses", {})
right, evidence = step.answer()

with st.container(horizontal=True, gap="xsmall"):
    for other, title in enumerate((one.title for one in STEPS), 1):
        kind = "primary" if other == number else "secondary"
        st.button(str(other), type=kind, help=title, on_click=go_to, args=[other])  # type: ignore[arg-type]

st.subheader(f"{number}. {step.title}", anchor=False)
st.markdown(step.question)
if number not in guesses:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Your prediction:**", width="content")
        for option in evidence:
            st.button(literal(option), on_click=guesses.update, args=[{number: option}])
    st.stop()

verdict = "Yes:" if guesses[number] == right else f"You chose {literal(guesses[number])}. It is"
numbers = " · ".join(f"{literal(option)}: **{value}**" for option, value in evidence.items())
(st.success if guesses[number] == right else st.info)(
    f"{verdict} **{literal(right)}**. {step.moral}\n\n{literal(step.measure)} — {numbers}"
)
show_figure(step.figure, key=f"step{number}", start=step.start, words=False)
figure = get_figure(step.figure)
settings = write_settings(figure.read(step.start))
with st.container(horizontal=True, vertical_alignment="center"):
    if number < len(STEPS):
        st.button("Next step", type="primary", on_click=go_to, args=[number + 1])
    st.button("Ask again", on_click=guesses.pop, args=[number])
    st.page_link(
        f"pages/{figure.page}.py",
        label="Open this on its own page →",
        query_params={f"{step.figure}.{name}": text for name, text in settings.items()},
    )
