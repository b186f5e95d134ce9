"""PsychoPy Builder: components that write calls, and the runtime that those calls reach."""

from psychopy_gazegraph.package_folders import share_with_children

# PsychoPy loads this as it starts, and its Runner hands the environment on to each experiment.
share_with_children()
