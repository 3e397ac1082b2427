"""From files as people save them to typed data frames, and back to files.

file → rows of text (`formats`) → header and cells (`block`, `layout`, `cells`) → numbers, dates and
categories (`columns`, through `kriglet.encoding`) → inputs and response (`training`, `labeled`)
"""
