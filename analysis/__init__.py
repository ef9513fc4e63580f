"""Trial files in; statistics, tables, figures and reports out."""
