"""A Streamlit page that runs an app's pinned Flow through the SDK. In this folder:

python bearing.py
pxlab app publish bearing_check --streamlit page
streamlit run page.py
"""

import streamlit as st

from pipelinexlab import px

app = px.Client(workspace="local", project="default").get_app("bearing_check")
st.title(app.title)
st.text(app.description)

with st.form("inputs"):
    # Text, so that people can give units, which the SDK converts.
    load = st.text_input("Column load", "900 kN")
    width = st.text_input("Width of the pad", "2000 mm")
    capacity = st.text_input("Allowable bearing pressure", "250 kPa")
    is_submitted = st.form_submit_button("Check")

if is_submitted:
    try:
        run = app.run(load=load, width=width, capacity=capacity)
        snapshot = run.wait()
    except px.Error as error:
        st.error(str(error))
    else:
        left, right = st.columns(2)
        left.metric("Bearing pressure", f"{snapshot.results.pressure:.0f} {snapshot.units.pressure}")
        right.metric("Utilisation", f"{snapshot.results.utilisation:.0%}")
        st.caption(f"Kept as `{run.ref}`")
