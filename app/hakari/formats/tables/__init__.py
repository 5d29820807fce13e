"""Tables of any kind: CSV and its kin, XLSX, XLS and ODS."""
