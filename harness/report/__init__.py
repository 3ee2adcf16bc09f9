"""Reports for any task, comparison between runs, and the gate."""
