"""Clean trial files as text, for the tests to spoil."""

DE = """\
task,participant,trial,weight_a,period_ms,tangential,radial,timing_ok
de,01,1,0.1,100,0.8,1.25,true
de,01,2,0.5,200,-0.2,0.75,true
de,01,3,0.7,100,-0.4,1,false
de,01,4,1,200,-1.2,1.5,true
de,01,5,0,100,1,0.5,true
de,01,6,0.3,200,0.6,1,true
"""
PAIRS = """\
task,participant,trial,pair,r1,r2,theta_deg,dissimilarity
pairs,01,1,A001,0,5.71,0,0.25
pairs,01,1,A002,5.71,40,77.1,0.875
"""


def plus(text, **columns):
    """The file with more columns, each of one value."""
    header, *rows = text.splitlines()
    lines = [",".join([header, *columns]), *(",".join([row, *columns.values()]) for row in rows)]
    return "\n".join(lines) + "\n"


def write(folder, files):
    """Write {name: text or bytes}, or one text as a.csv, and return the folder."""
    for name, content in (files if isinstance(files, dict) else {"a.csv": files}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
