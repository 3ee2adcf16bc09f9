# Tables that another program, or an earlier run, extracted.
name: imported
path: ???
pdf_dir: null
