"""The `ict` face model: shapes from the scans of ICT-FaceKit (MIT licence), painted by us."""
