# Locate, and read the PDF's own words and rules.
name: textlayer
