"""The workbench: a local page on which a planner closes things and sees who loses.

The page keeps the cases. It puts `questions` to the server, which answers each in a job and remembers the answer.
"""
