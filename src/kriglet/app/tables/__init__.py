"""From files as people save them to typed data frames, and back to files.

file → rows of text (`formats`) → header and cells (`layout`, `cells`) → numbers, dates and
categories (`values`, `columns`) → inputs and response (`labeled`)
"""
