"""Web pages: a run's episodes, the playground, human evaluation, and a report in one file."""
