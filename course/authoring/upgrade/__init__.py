"""`course upgrade`: brings a release into a course folder, and keeps the instructor's edits.

vendor.py   the base: the release that each lab came from
merge.py    base, the course's copy and the new release -> one file, and its conflicts
trial.py    builds and runs a merged lab in a scratch folder
plan.py     decides each lab, and gives every change as a value; it writes nothing
apply.py    makes those changes, with a backup, so that a kill loses nothing
report.py   what the command says
"""
