"""The baseline: Figure 1 as an ordinary Streamlit page, with Streamlit's default options."""

import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from numviz.figures import get_figure

exponent = st.slider("Exponent", 0.5, 2.0, 1.2, 0.05)
panels = get_figure("fig1").chart(exponent=exponent).panels
figure = make_subplots(cols=len(panels), subplot_titles=[panel.title for panel in panels])
for column, panel in enumerate(panels, 1):
    for series in panel.series:
        figure.add_trace(go.Scatter(x=series.x, y=series.y, name=series.name), row=1, col=column)
st.plotly_chart(figure.update_xaxes(type="log"))
