# The chart's defaults.
