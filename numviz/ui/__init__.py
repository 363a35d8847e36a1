"""What the Streamlit pages call."""
