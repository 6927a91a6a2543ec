# Marks the project's root, and says what each stage's tools may reach.
# `cofferdam doctor` prints the grants that seem to be missing.
