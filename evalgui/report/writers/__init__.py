"""Writers that serialize a `Document` as text, HTML, PDF or xlsx."""
