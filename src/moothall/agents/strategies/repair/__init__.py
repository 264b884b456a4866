"""The `repair` strategy: lead a small model through mending a fault in a repository.

A small model cannot find its way with tools, and reads slowly. So rules choose where to look
(`suspects`), the model only writes that one function or file again (`strategy`), and its code is
put in the old one's place (`functions`).
"""
